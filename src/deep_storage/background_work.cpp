#include "deep_storage/background_work.h"

#include <utility>

namespace ovate {

BackgroundWork::~BackgroundWork() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  work_added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void BackgroundWork::add(std::function<void()> work) {
  constexpr std::size_t kMaxThreads = 8;
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  queue_.push_back(std::move(work));
  if (threads_.size() < std::min(++backlog_, kMaxThreads)) threads_.emplace_back([this] { serve(); });
  work_added_.notify_one();
}

void BackgroundWork::wait_until_backlog_is(std::size_t at_most) {
  std::unique_lock lock(mutex_);
  while (!failure_ && backlog_ > at_most) {
    job_.check_cancelled();
    work_ended_.wait_for(lock, std::chrono::milliseconds(20));
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::size_t BackgroundWork::backlog() const {
  const std::scoped_lock lock(mutex_);
  return backlog_;
}

void BackgroundWork::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_added_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      std::exchange(work, nullptr)();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    --backlog_;
    work_ended_.notify_all();
  }
}

}  // namespace ovate
