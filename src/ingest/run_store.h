#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <mutex>

#include "ingest/ingest.h"
#include "ingest/run.h"

namespace ovate {

/// Keeps the runs that wait to become segments: in memory while the limits allow, and after that in a temporary file.
/// Thread-safe. It must outlive its runs.
class RunStore {
 public:
  RunStore(const TuningConfig& tuning, std::size_t memory_bytes, std::string temp_dir, RowCounts& counts);

  void add(std::shared_ptr<Run> run);
  /// Hands over the runs added so far, in the order of their input. No thread may add meanwhile.
  std::vector<RunPtr> take();

  std::size_t rows() const { return rows_; }
  /// Counts the runs that were taken, too, until they are released.
  std::size_t bytes_in_memory() const { return bytes_in_memory_; }

 private:
  bool reserve_memory(Run& run);

  const TuningConfig& tuning_;
  const std::size_t memory_bytes_;
  const std::string temp_dir_;
  RowCounts& counts_;
  std::atomic<std::size_t> rows_{0};
  std::atomic<std::size_t> rows_in_memory_{0};
  std::atomic<std::size_t> bytes_in_memory_{0};
  std::mutex mutex_;
  std::vector<RunPtr> runs_;
  std::shared_ptr<SpillFile> file_;
  std::deque<std::future<void>> pending_spills_;
};

}  // namespace ovate
