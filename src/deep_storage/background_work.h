#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/job.h"

namespace ovate {

/// A few threads that wait on disks and networks, so that those which compute need not. Thread-safe.
class BackgroundWork {
 public:
  explicit BackgroundWork(const Job& job) : job_(job) {}
  /// Drops what has not started, and waits for the rest.
  ~BackgroundWork();

  /// Both rethrow the first failure of earlier work.
  void add(std::function<void()> work);
  void wait_until_backlog_is(std::size_t at_most);

  /// The work that is queued or running.
  std::size_t backlog() const;

 private:
  void serve();

  const Job& job_;
  mutable std::mutex mutex_;
  std::condition_variable work_added_;
  std::condition_variable work_ended_;
  std::deque<std::function<void()>> queue_;
  std::size_t backlog_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace ovate
