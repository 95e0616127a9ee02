#include "storage/side_by_side.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace ovate {

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& request) {
  constexpr std::size_t kMaxAtOnce = 8;
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) request(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t thread = 1; thread < std::min(count, kMaxAtOnce); ++thread) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace ovate
