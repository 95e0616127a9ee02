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

}  // namespace ovate
