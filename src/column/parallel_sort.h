#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <span>

#include "base/parallel.h"

namespace ovate {

/// Cuts the keys at their median until there is a part for every other thread, or the parts are small.
template <class Key>
void parallel_sort(std::span<Key> keys, std::size_t threads = 0) {
  constexpr std::size_t kWorthCutting = 1 << 17;
  if (keys.size() >= kWorthCutting && threads == 0) threads = available_threads();
  // With two threads, the other one mostly has a column or a segment of its own.
  if (keys.size() < kWorthCutting || threads <= 2) return hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
  const std::size_t half = keys.size() / 2;
  hwy::VQSelect(keys.data(), keys.size(), half, hwy::SortAscending());
  parallel_for(
      2, [&](std::size_t side) { parallel_sort(side == 0 ? keys.first(half) : keys.subspan(half), threads / 2); });
}

}  // namespace ovate
