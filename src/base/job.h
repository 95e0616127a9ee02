#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace ovate {

/// What a job may use of the machine. The defaults are all cores, half of the memory that the machine or its cgroup
/// allows, and the system's temporary folder.
struct Resources {
  std::size_t threads = default_threads();
  std::size_t memory_bytes = default_memory_bytes();
  std::string temp_dir = default_temp_dir();

  static std::size_t default_threads();
  static std::size_t default_memory_bytes();
  static std::string default_temp_dir();
};

/// Counters that a progress bar or a live report reads while the job runs. A total of 0 is unknown.
struct Progress {
  std::atomic<const char*> phase{"starting"};
  std::atomic<std::uint64_t> rows{0};
  std::atomic<std::uint64_t> done{0};
  std::atomic<std::uint64_t> total{0};

  /// `name` must be a literal. `done` and `total` count in a unit of the phase's choice.
  void begin(const char* name, std::uint64_t work = 0) {
    done = 0;
    total = work;
    phase = name;
  }
};

/// One running task, query or export, as every layer sees it. Thread-safe.
class Job {
 public:
  explicit Job(Resources resources = {}) : resources(std::move(resources)) {}

  const Resources resources;
  Progress progress;
  /// Receives what log() and warn() say. Set it before the job starts.
  std::function<void(const std::string& message, bool is_warning)> on_message;

  /// Safe in a signal handler. `reason` must be a literal; it becomes the message of Cancelled.
  void cancel(const char* reason = "cancelled") noexcept { cancel_reason_ = reason; }
  bool is_cancelled() const { return cancel_reason_ != nullptr; }
  /// Throws Cancelled. Long work calls it at least every 100 ms.
  void check_cancelled() const;
  /// Waits, and throws Cancelled as soon as the job is.
  void sleep(double seconds) const;

  void log(const std::string& message) const;
  void warn(const std::string& message) const;

  /// Records, once for each distinct text, that ovate stored something other than Druid would have.
  void note_correction(std::string description);
  std::vector<std::string> corrections() const;

 private:
  std::atomic<const char*> cancel_reason_{nullptr};
  mutable std::mutex mutex_;
  std::vector<std::string> corrections_;
};

}  // namespace ovate
