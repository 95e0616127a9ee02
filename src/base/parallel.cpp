#include "base/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>

namespace ovate {

void with_threads(std::size_t threads, const std::function<void()>& work) {
  // oneTBB starts no more threads than there are cores unless told to.
  constexpr auto kLimit = tbb::global_control::max_allowed_parallelism;
  std::optional<tbb::global_control> more_threads;
  if (threads > tbb::global_control::active_value(kLimit)) more_threads.emplace(kLimit, threads);
  tbb::task_arena(static_cast<int>(threads)).execute(work);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t at_once) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  // Exceptions bypass oneTBB, whose cancellation would let nested loops return with calls left out.
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  const auto threads = std::min({count, at_once, static_cast<std::size_t>(tbb::this_task_arena::max_concurrency())});
  if (threads <= 1) {
    drain();
  } else {
    // While it waits, the caller takes no outer work, which might need a lock or memory that it holds.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group helpers;
      for (std::size_t i = 1; i < threads; ++i) helpers.run(drain);
      helpers.run_and_wait(drain);
    });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ovate
