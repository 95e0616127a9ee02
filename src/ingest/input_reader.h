#pragma once

#include <atomic>
#include <mutex>

#include "ingest/ingest.h"
#include "ingest/run_store.h"
#include "ingest/staged_columns.h"

namespace ovate {

/// Reads the input into runs on every thread, and accounts for each row.
class InputReader {
 public:
  /// Each thread's unfinished run may take `open_run_bytes`.
  InputReader(const IngestRequest& request, StagedColumns& staged, RunStore& store, std::size_t open_run_bytes,
              RowCounts& counts, Job& job);

  /// Reads on until the store has at least `rows` rows, and returns whether any input may be left.
  bool read_until(std::size_t rows, Input& input);

 private:
  class Worker;

  void report(const BadRow& row);

  const IngestRequest& request_;
  StagedColumns& staged_;
  RunStore& store_;
  const std::size_t open_run_bytes_;
  RowCounts& counts_;
  Job& job_;
  std::atomic<std::size_t> morsels_begun_{0};
  std::atomic<bool> exhausted_{false};
  std::atomic<bool> failed_{false};
  std::mutex bad_row_mutex_;
  std::int64_t bad_rows_ = 0;
};

}  // namespace ovate
