#include "base/parallel.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "error_message.h"

namespace ovate {

TEST(Parallel, NestedLoopsMakeEveryCallOnAtMostTheirThreads) {
  for (const int threads : {1, 2, 5}) {
    std::atomic<int> calls = 0;
    std::atomic<int> running = 0;
    with_threads(threads, [&] {
      parallel_for(30, [&](std::size_t) {
        parallel_for(30, [&](std::size_t) {
          EXPECT_LE(++running, threads);
          ++calls;
          --running;
        });
      });
    });
    EXPECT_EQ(calls, 900);
  }
}

TEST(Parallel, AWaitingCallerHelpsWithInnerLoops) {
  const pthread_t caller = pthread_self();
  std::latch outer(2);
  std::latch inner(2);
  with_threads(2, [&] {
    parallel_for(2, [&](std::size_t) {
      outer.arrive_and_wait();
      if (pthread_self() != caller) parallel_for(2, [&](std::size_t) { inner.arrive_and_wait(); });
    });
  });
  EXPECT_TRUE(inner.try_wait());
}

TEST(Parallel, AFailureReachesTheCaller) {
  const auto work = [](std::size_t index) { index == 7 ? fail("seven") : void(); };
  EXPECT_EQ(error_message([&] { with_threads(3, [&] { parallel_for(100, work); }); }), "seven");
}

}  // namespace ovate
