#pragma once

#include "column/column.h"

namespace ovate {

/// The strings that a column uses, for work that is done once for each.
struct DistinctStrings {
  /// A row for each, in order of appearance.
  StringColumn values;
  /// For each of the column's ids, the row of `values` that holds its string.
  Buffer<std::uint32_t> rows;
};

/// Takes time in proportion to the column, however large its table.
DistinctStrings distinct_strings(const StringColumn& column);

}  // namespace ovate
