#pragma once

#include <string>
#include <vector>

#include "query/groups.h"
#include "query/json_rows.h"

namespace ovate {

/// The most buckets that a query fills in where there are no rows.
inline constexpr std::size_t kMaxEmptyBuckets = 1'000'000;

/// Groups as a query shows them.
struct ResultTable {
  /// `time_of_all` stands for the one bucket of the granularity ALL.
  ResultTable(const Aggregation& query, const Groups& groups, Instant time_of_all);

  Instant time(std::size_t row) const { return std::get<LongColumn>(*times).values[row]; }
  /// The first row of a bucket or a later one, where rows ascend by time.
  std::size_t first_row_from(Instant time) const;

  ColumnPtr times;
  /// The dimensions, aggregates and post-aggregates.
  std::vector<std::string> names;
  /// Those and __time, to filter and order by.
  Batch finalized;
  /// The same, unless the query asks for sketches as they are.
  Batch shown;
};

/// The starts of the first `limit` buckets that overlap the intervals, or of the last. Throws QueryTooLarge.
Buffer<Instant> buckets_over(std::vector<Interval> intervals, const Granularity& granularity,
                             std::size_t limit = kNoLimit, bool from_end = false);

/// The time that Druid gives the bucket ALL in a timeseries or topN.
Instant start_of_rows(const std::vector<Interval>& covered, const QueryPlan& plan);

/// Writes a JSON array, and hands it on in pieces.
class ArrayWriter {
 public:
  /// Checks the run one last time, so that an answer that has begun is also ended.
  ArrayWriter(const Execution& run, const AnswerSink& sink, TimeZone zone);

  /// Each starts an item, for the caller to complete.
  TextBuffer& item(std::string_view opening = "");
  /// Writes `opening`, the time as a string, and `rest`.
  TextBuffer& timed_item(std::string_view opening, Instant time, std::string_view rest);
  void finish();

 private:
  const AnswerSink& sink_;
  TimeZone zone_;
  TextBuffer out_;
  bool is_empty_ = true;
  std::optional<Instant> time_;
  std::string time_text_;
};

}  // namespace ovate
