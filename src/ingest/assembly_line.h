#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace ovate {

/// How long one thread may still wait for others. It earns that by working.
class Patience {
 public:
  /// Returns without the lock if patience runs out and the thread `may_give_up`.
  std::unique_lock<std::mutex> lock(std::mutex& mutex, bool may_give_up);

 private:
  using Clock = std::chrono::steady_clock;
  /// Enough to outlast the growth of a hash table.
  static constexpr Clock::duration kMost = std::chrono::milliseconds(50);

  Clock::duration left_ = kMost;
  Clock::time_point last_wait_ = Clock::now();
};

/// Lets threads go through the same steps one behind the other, each step taking one thread at a time. Once a step has
/// thrown, it throws the same for all who come to it.
class AssemblyLine {
 public:
  explicit AssemblyLine(std::size_t steps) : steps_(steps) {}

  /// Calls `work(0)`, `work(1)` and so on, unless the thread `may_give_up` and waits too long to begin.
  bool pass(Patience& patience, bool may_give_up, const std::function<void(std::size_t step)>& work);
  /// For the first step: returns once all who are ahead have left the line.
  void await_those_ahead();

 private:
  struct Step {
    std::mutex mutex;
    std::exception_ptr failure;
  };

  std::vector<Step> steps_;
};

}  // namespace ovate
