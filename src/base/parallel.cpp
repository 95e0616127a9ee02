#include "base/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/job.h"

// A thread that waits for its loop helps with the loops inside it, and with no others, which might need a lock or
// memory that it holds. oneTBB offers either all work or none, and with none a core idles beside the last segment.

namespace ovate {
namespace {

/// The threads of one with_threads.
struct Team {
  std::size_t threads;
  std::size_t borrowed = 0;
};

struct Loop;
thread_local Team* this_team = nullptr;
thread_local const Loop* this_loop = nullptr;

struct Loop {
  const std::function<void(std::size_t)>& work;
  const std::size_t count;
  const std::size_t at_once;
  Team* const team;
  const Loop* const outer = this_loop;
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  /// Besides the caller. The pool's lock guards it.
  std::size_t helpers = 0;

  bool wants_help() const { return next < count && helpers + 1 < at_once; }
  bool is_inside(const Loop& other) const { return outer != nullptr && (outer == &other || outer->is_inside(other)); }

  void drain() noexcept {
    Team* const team_before = std::exchange(this_team, team);
    const Loop* const loop_before = std::exchange(this_loop, this);
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    this_team = team_before;
    this_loop = loop_before;
  }
};

/// The threads that all jobs of the process share: as many as the largest team needs.
class Pool {
 public:
  /// Never destroyed, since its threads outlive main. A forked child starts a new one.
  static Pool& instance() {
    static Pool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
      return new Pool;
    }();
    return *pool;
  }

  Team everyone{Resources::default_threads()};

  void run(Loop& loop) {
    std::unique_lock lock(mutex_);
    for (; threads_ + 1 < loop.team->threads; ++threads_) std::thread([this] { serve(); }).detach();
    open_.push_back(&loop);
    lock.unlock();
    changed_.notify_all();
    loop.drain();
    lock.lock();
    std::erase(open_, &loop);
    while (loop.helpers > 0) {
      const auto inner =
          std::ranges::find_if(open_, [&](Loop* open) { return open->wants_help() && open->is_inside(loop); });
      inner == open_.end() ? changed_.wait(lock) : help(**inner, lock);
    }
  }

 private:
  [[noreturn]] void serve() {
    const auto has_room = [](Loop* open) {
      return open->wants_help() && open->team->borrowed + 1 < open->team->threads;
    };
    for (std::unique_lock lock(mutex_);;) {
      auto loop = open_.end();
      changed_.wait(lock, [&] { return (loop = std::ranges::find_if(open_, has_room)) != open_.end(); });
      Team& team = *(*loop)->team;
      ++team.borrowed;
      help(**loop, lock);
      --team.borrowed;
    }
  }

  void help(Loop& loop, std::unique_lock<std::mutex>& lock) {
    ++loop.helpers;
    lock.unlock();
    loop.drain();
    lock.lock();
    if (--loop.helpers == 0) changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Outermost first.
  std::vector<Loop*> open_;
  std::size_t threads_ = 0;
};

Team& current_team() { return this_team != nullptr ? *this_team : Pool::instance().everyone; }

}  // namespace

std::size_t available_threads() { return current_team().threads; }

void with_threads(std::size_t threads, const std::function<void()>& work) {
  struct Scope {
    Team team;
    Team* before = std::exchange(this_team, &team);
    ~Scope() { this_team = before; }
  } scope{{threads}};
  work();
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t at_once) {
  Team* const team = &current_team();
  if (std::min({count, at_once, team->threads}) <= 1) {
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  Loop loop{work, count, at_once, team};
  Pool::instance().run(loop);
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void parallel_stretches(std::size_t count, std::size_t stretch,
                        const std::function<void(std::size_t, std::size_t)>& work) {
  parallel_for((count + stretch - 1) / stretch,
               [&](std::size_t index) { work(index * stretch, std::min(count, (index + 1) * stretch)); });
}

}  // namespace ovate
