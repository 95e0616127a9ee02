#include "ingest/assembly_line.h"

#include <future>
#include <thread>

#include "base/error.h"
#include "error_message.h"

namespace ovate {

TEST(AssemblyLine, EveryStepSeesTheThreadsInOneOrder) {
  AssemblyLine line(3);
  std::vector<std::vector<int>> seen(3);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      Patience patience;
      for (int i = 0; i < 500; ++i) {
        line.pass(patience, false, [&](std::size_t step) {
          if (step == 0 && i % 50 == 0) {
            line.await_those_ahead();
            EXPECT_EQ(seen[2].size(), seen[0].size());
          }
          seen[step].push_back(thread);
        });
      }
    });
  }
  threads.clear();
  EXPECT_EQ(seen[0].size(), 2000);
  EXPECT_EQ(seen[1], seen[0]);
  EXPECT_EQ(seen[2], seen[0]);
}

TEST(AssemblyLine, AThreadThatCannotBeginGivesUp) {
  AssemblyLine line(1);
  Patience patience;
  const bool passed = line.pass(patience, true, [&](std::size_t) {
    const auto follow = [&] {
      Patience its_own;
      return line.pass(its_own, true, [](std::size_t) { ADD_FAILURE(); });
    };
    EXPECT_FALSE(std::async(std::launch::async, follow).get());
  });
  EXPECT_TRUE(passed);
}

TEST(AssemblyLine, AFailedStepIsNotEnteredAgain) {
  AssemblyLine line(2);
  Patience patience;
  int entered = 0;
  const auto pass = [&] {
    line.pass(patience, true, [&](std::size_t step) {
      if (step == 1) fail("failure {}", ++entered);
    });
  };
  EXPECT_EQ(error_message(pass), "failure 1");
  EXPECT_EQ(error_message(pass), "failure 1");
}

}  // namespace ovate
