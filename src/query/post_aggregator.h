#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "column/batch.h"
#include "column/column_type.h"

namespace ovate {

/// The dimensions, aggregates and earlier post-aggregates of every group.
struct Totals {
  /// With sketches as their bytes.
  Batch stored;
  /// With sketches as their estimates.
  Batch finalized;
};

using TotalsFunction = std::function<ColumnPtr(const Totals&)>;

struct PostAggregator {
  std::string name;
  /// Absent where only the values tell.
  std::optional<ColumnType> type;
  TotalsFunction compute;
};

/// Folds doubles from the left. A null operand makes the result null.
TotalsFunction arithmetic(std::vector<TotalsFunction> operands, double (*combine)(double, double));

/// The greatest or the least of the operands that are not null, as doubles or as longs.
TotalsFunction extreme(std::vector<TotalsFunction> operands, bool greatest, bool as_long);

/// Calls `function` with each group's sketches. A null one has no bytes.
TotalsFunction of_sketches(std::vector<TotalsFunction> sketches,
                           std::function<Value(std::span<const std::string_view>)> function);

}  // namespace ovate
