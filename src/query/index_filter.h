#pragma once

#include <optional>
#include <vector>

#include "query/query_plan.h"

namespace ovate {

/// A query's filter for one segment. A row passes if it is in `rows` and passes all of `residual`.
struct IndexedFilter {
  /// Absent where no bitmap index helps.
  std::optional<RowSet> rows;
  std::vector<const Filter*> residual;
};

IndexedFilter apply_indexes(const QueryPlan& plan, const SegmentReader& segment);

}  // namespace ovate
