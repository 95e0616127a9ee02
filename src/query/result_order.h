#pragma once

#include <functional>
#include <span>
#include <vector>

#include "query/query_plan.h"

namespace ovate {

/// Compares the rows of a batch. Null is less than any value.
class ResultOrder {
 public:
  ResultOrder(const Batch& batch, std::span<const Ordering> orderings);

  /// Puts the first `limit` of `rows` in order, and drops the others. Equal rows ascend by their number.
  void sort(Buffer<std::uint32_t>& rows, std::size_t limit) const;

 private:
  std::vector<std::function<int(std::uint32_t, std::uint32_t)>> comparisons_;
};

/// The numbers from `begin` up to `end`.
Buffer<std::uint32_t> row_range(std::size_t begin, std::size_t end);

/// 1 for each null row.
Buffer<std::uint8_t> null_flags(const Column& column);

}  // namespace ovate
