#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/parallel.h"

namespace ovate {

/// Writes `convert` of the values at `rows`, in that order.
template <class To, class Values, class Convert>
void gather_into(To* to, const Values& values, std::span<const std::uint32_t> rows, Convert convert) {
  constexpr std::size_t kStretch = 1 << 18;
  // A larger column is not in the processor's cache, and the processor looks only a few rows ahead by itself.
  constexpr std::size_t kPrefetchDistance = 64;
  const bool is_large = values.size() > kStretch;
  const auto gather_stretch = [=, from = values.data()](std::size_t i, std::size_t end) {
    for (; is_large && i + kPrefetchDistance < end; ++i) {
      __builtin_prefetch(from + rows[i + kPrefetchDistance]);
      to[i] = convert(from[rows[i]]);
    }
    for (; i < end; ++i) to[i] = convert(from[rows[i]]);
  };
  rows.size() <= kStretch ? gather_stretch(0, rows.size()) : parallel_stretches(rows.size(), kStretch, gather_stretch);
}

/// The values at `rows`, in that order; none if `values` is empty, as a column's nulls may be.
template <class Values, class T = typename Values::value_type>
Buffer<T> gather(const Values& values, std::span<const std::uint32_t> rows) {
  if (values.empty()) return {};
  Buffer<T> gathered(rows.size());
  gather_into(gathered.data(), values, rows, std::identity());
  return gathered;
}

/// `count` ascending row numbers.
inline Buffer<std::uint32_t> row_numbers(std::size_t count, std::size_t first = 0) {
  Buffer<std::uint32_t> rows(count);
  for (std::uint32_t& row : rows) row = static_cast<std::uint32_t>(first++);
  return rows;
}

}  // namespace ovate
