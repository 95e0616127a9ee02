#include "ingest/assembly_line.h"

#include <algorithm>
#include <span>
#include <thread>

namespace ovate {

std::unique_lock<std::mutex> Patience::lock(std::mutex& mutex, bool may_give_up) {
  constexpr int kWorkPerWait = 12;
  std::unique_lock lock(mutex, std::try_to_lock);
  if (lock) return lock;
  const Clock::time_point start = Clock::now();
  const Clock::time_point end = start + std::min(left_ + (start - last_wait_) / kWorkPerWait, kMost);
  // A step mostly takes less time than falling asleep and waking up.
  while (!lock.try_lock() && Clock::now() < end) std::this_thread::yield();
  if (!lock && !may_give_up) lock.lock();
  last_wait_ = Clock::now();
  left_ = std::max(end - last_wait_, Clock::duration::zero());
  return lock;
}

bool AssemblyLine::pass(Patience& patience, bool may_give_up, const std::function<void(std::size_t)>& work) {
  std::unique_lock<std::mutex> turn;
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    Step& step = steps_[index];
    // The step before is held until this one is, so nobody overtakes.
    turn = patience.lock(step.mutex, may_give_up && index == 0);
    if (!turn) return false;
    if (step.failure) std::rethrow_exception(step.failure);
    try {
      work(index);
    } catch (...) {
      step.failure = std::current_exception();
      throw;
    }
  }
  return true;
}

void AssemblyLine::await_those_ahead() {
  for (Step& step : std::span(steps_).subspan(1)) {
    const std::scoped_lock lock(step.mutex);
    if (step.failure) std::rethrow_exception(step.failure);
  }
}

}  // namespace ovate
