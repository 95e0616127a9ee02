#pragma once

#include <limits>
#include <span>
#include <vector>

#include "query/execution.h"

namespace ovate {

/// The most groups that one query may make.
inline constexpr std::size_t kMaxGroups = 10'000'000;

/// What to group by, and what to add up.
struct GroupingPlan {
  /// How a row with other than one value counts.
  enum class MultiValue : std::uint8_t {
    /// Once for each value, and as null if it has none.
    EachOrNull,
    Each,
    EachDistinctOrNull
  };

  const Granularity& granularity;
  std::span<const QueryDimension> dimensions;
  std::span<const AggregatorPtr> aggregators;
  MultiValue multi_value = MultiValue::EachOrNull;
};

/// A row for each group.
struct Groups {
  std::size_t rows = 0;
  /// The start of the time bucket, unless the granularity is ALL, and then the dimensions.
  std::vector<ColumnPtr> keys;
  /// What each aggregator's finish() gave. None at all stands for groups that hold no rows.
  std::vector<ColumnPtr> totals;
  /// What the accumulators held when they gave the totals.
  std::size_t totals_bytes = 0;
};

struct GroupedRows {
  /// Distinct, and ascending by their keys.
  Groups groups;
  /// For each part that was read, the time that it covers between its segment's first and last bucket.
  std::vector<Interval> covered;
};

/// The engine under timeseries, topN, groupBy and search. Throws QueryTooLarge.
GroupedRows group_rows(const GroupingPlan& grouping, const Execution& run);

/// Groups the rows of some morsels of one part. The result is in no order, and keys may repeat.
Groups group_slice(const GroupingPlan& grouping, const PartReader& part, std::size_t first_morsel,
                   std::size_t end_morsel, const Execution& run);

/// Combines groups that have equal keys, and sorts them. Takes at least one piece. Throws QueryTooLarge.
Groups merge_groups(std::span<const Groups> pieces, std::span<const AggregatorPtr> aggregators,
                    std::size_t max_totals_bytes = std::numeric_limits<std::size_t>::max());

/// Throws QueryTooLarge beyond kMaxGroups.
void check_group_count(std::size_t groups);
/// Throws QueryTooLarge beyond `max_bytes`.
void check_totals_size(std::size_t bytes, std::size_t max_bytes);

}  // namespace ovate
