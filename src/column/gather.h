#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace ovate {

/// The values at `rows`, in that order; none if `values` is empty, as a column's nulls may be.
template <class T>
Buffer<T> gather(const Buffer<T>& values, std::span<const std::uint32_t> rows) {
  if (values.empty()) return {};
  Buffer<T> gathered(rows.size());
  std::ranges::transform(rows, gathered.begin(), [from = values.data()](std::uint32_t row) { return from[row]; });
  return gathered;
}

/// `count` ascending row numbers.
inline Buffer<std::uint32_t> row_numbers(std::size_t count, std::size_t first = 0) {
  Buffer<std::uint32_t> rows(count);
  for (std::uint32_t& row : rows) row = static_cast<std::uint32_t>(first++);
  return rows;
}

}  // namespace ovate
