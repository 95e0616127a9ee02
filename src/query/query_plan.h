#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "aggregate/aggregator.h"
#include "expression/expression.h"
#include "expression/extraction.h"
#include "expression/filter.h"
#include "expression/string_order.h"
#include "query/post_aggregator.h"
#include "segment/segment_reader.h"
#include "time/granularity.h"

namespace ovate {

inline constexpr std::size_t kNoLimit = std::numeric_limits<std::int64_t>::max();

/// A test of a string, which may be null.
using StringTest = std::function<bool(std::string_view)>;

/// A column that is worked out from others. It hides a stored column of its name.
struct VirtualColumn {
  struct NestedField {
    std::string column;
    NestedPath path;
    /// Gives objects too, as JSON_QUERY does, where JSON_VALUE gives null.
    bool is_raw = false;
  };
  struct FilteredValues {
    std::string column;
    StringTest keep;
  };

  std::string name;
  std::variant<ExpressionPtr, NestedField, FilteredValues> source;
  /// What the query says that it is. Only a nested field is converted to it.
  std::optional<ColumnType> type;

  std::vector<std::string> required_fields() const;
};

/// A key to group by. A column is extracted, converted and filtered, in that order.
struct QueryDimension {
  std::string column;
  std::string name;
  ColumnType type;
  ExtractionPtr extraction;
  /// Unset keeps all of a row's values.
  StringTest keep;
};

struct Ordering {
  std::string column;
  bool descending = false;
  /// Compares values as text in this order. Absent compares them by their own type.
  std::optional<StringOrder> as_text;
};

/// What timeseries, topN and groupBy share.
struct Aggregation {
  Granularity granularity;
  std::vector<QueryDimension> dimensions;
  std::vector<AggregatorPtr> aggregators;
  std::vector<PostAggregator> post_aggregators;
  bool finalize = true;
};

/// The type that an aggregator shows in a result.
ColumnType finalized_type(const Aggregator& aggregator);

struct TimeseriesQuery : Aggregation {
  bool descending = false;
  bool skip_empty_buckets = false;
  bool grand_total = false;
  std::size_t limit = kNoLimit;
};

struct TopNQuery : Aggregation {
  std::size_t threshold = 0;
  /// By a metric or by the dimension, best first.
  Ordering ranking;
  /// When ranking by the dimension: only values after this one.
  std::optional<std::string> previous_stop;
};

struct GroupByQuery : Aggregation {
  /// Each holds the names of some dimensions.
  std::vector<std::vector<std::string>> subtotals;
  FilterPtr having;
  std::vector<Ordering> order;
  std::size_t offset = 0;
  std::size_t limit = kNoLimit;
  bool sort_by_dimensions_first = false;
  bool result_as_array = false;
};

/// Its one aggregator counts rows. With no dimensions it searches all that are stored.
struct SearchQuery : Aggregation {
  StringTest matches;
  StringOrder order = StringOrder::Lexicographic;
  std::size_t limit = 0;
};

struct ScanQuery {
  enum class Order : std::uint8_t { None, Ascending, Descending };

  /// None means all of each segment's, and the virtual ones.
  std::vector<std::string> columns;
  bool compact = false;
  Order order = Order::None;
  std::size_t batch_size = 0;
  std::size_t offset = 0;
  std::size_t limit = kNoLimit;
};

struct TimeBoundaryQuery {
  bool wants_min = true;
  bool wants_max = true;
};

struct DataSourceMetadataQuery {};

struct SegmentMetadataQuery {
  enum class Analysis : std::uint8_t {
    Cardinality,
    Size,
    Interval,
    Aggregators,
    MinMax,
    TimestampSpec,
    QueryGranularity,
    Rollup
  };
  enum class AggregatorMerge : std::uint8_t { Strict, Lenient, Earliest, Latest };

  std::vector<Analysis> analyses;
  /// Absent includes every column.
  std::optional<std::vector<std::string>> columns;
  bool merge = false;
  AggregatorMerge aggregator_merge = AggregatorMerge::Strict;
};

/// Names the rows of one segment, in place of an interval.
struct PinnedSegment {
  Interval interval;
  std::string version;
  std::int32_t partition = 0;
};

struct QueryPlan {
  /// Ascending and disjoint.
  std::vector<Interval> intervals;
  std::optional<std::vector<PinnedSegment>> pinned;
  FilterPtr filter;
  /// They do not refer to each other in a circle.
  std::vector<VirtualColumn> virtual_columns;
  /// 0 for none.
  std::int64_t timeout_millis = 0;
  std::variant<ScanQuery, TimeseriesQuery, TopNQuery, GroupByQuery, SearchQuery, TimeBoundaryQuery,
               DataSourceMetadataQuery, SegmentMetadataQuery>
      body;

  const VirtualColumn* find_virtual(std::string_view name) const;
  /// The type of a virtual column, or else what `stored` says.
  std::optional<ColumnType> type_of(const std::string& column, const TypeLookup& stored) const;
};

}  // namespace ovate
