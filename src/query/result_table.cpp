#include "query/result_table.h"

#include <algorithm>

#include "time/iso_time.h"

namespace ovate {

ResultTable::ResultTable(const Aggregation& query, const Groups& groups, Instant time_of_all) {
  const bool is_all = query.granularity.is_all();
  times = is_all ? share(LongColumn{Buffer<Instant>(groups.rows, time_of_all), {}}) : groups.keys[0];
  Totals totals{{groups.rows, {{std::string(kTimeColumn), times}}}, {}};
  totals.finalized = totals.stored;
  const auto add = [&](const std::string& name, const ColumnPtr& stored, const ColumnPtr& final_value) {
    names.push_back(name);
    totals.stored.set(name, stored);
    totals.finalized.set(name, final_value);
  };
  auto key = groups.keys.begin() + (is_all ? 0 : 1);
  for (const QueryDimension& dimension : query.dimensions) {
    add(dimension.name, *key, *key);
    ++key;
  }
  for (std::size_t index = 0; index < query.aggregators.size(); ++index) {
    const Aggregator& aggregator = *query.aggregators[index];
    add(aggregator.name(), groups.totals[index], aggregator.finalize(groups.totals[index]));
  }
  for (const PostAggregator& post_aggregator : query.post_aggregators) {
    const ColumnPtr result = post_aggregator.compute(totals);
    add(post_aggregator.name, result, result);
  }
  shown = query.finalize ? totals.finalized : totals.stored;
  finalized = std::move(totals.finalized);
}

std::size_t ResultTable::first_row_from(Instant time) const {
  const auto& values = std::get<LongColumn>(*times).values;
  return static_cast<std::size_t>(std::ranges::lower_bound(values, time) - values.begin());
}

Buffer<Instant> buckets_over(std::vector<Interval> intervals, const Granularity& granularity, std::size_t limit,
                             bool from_end) {
  intervals = condense(std::move(intervals));
  if (from_end) std::ranges::reverse(intervals);
  Buffer<Instant> starts;
  for (const Interval interval : intervals) {
    for (Instant time = from_end ? interval.end - 1 : interval.start;
         interval.contains(time) && starts.size() < limit;) {
      const Interval bucket = granularity.bucket(time);
      if (starts.empty() || starts.back() != bucket.start) starts.push_back(bucket.start);
      time = from_end ? bucket.start - 1 : bucket.end;
      if (starts.size() > kMaxEmptyBuckets) {
        throw QueryTooLarge(
            text("the query has more than {} time buckets; choose a coarser granularity, or for a "
                 "timeseries set skipEmptyBuckets",
                 kMaxEmptyBuckets));
      }
    }
  }
  return starts;
}

Instant start_of_rows(const std::vector<Interval>& covered, const QueryPlan& plan) {
  if (!covered.empty()) return std::ranges::min(covered).start;
  return plan.intervals.empty() ? kMinInstant : plan.intervals[0].start;
}

ArrayWriter::ArrayWriter(const Execution& run, const AnswerSink& sink, TimeZone zone) : sink_(sink), zone_(zone) {
  run.check();
  out_.push_back('[');
}

TextBuffer& ArrayWriter::item(std::string_view opening) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 20;
  if (out_.size() >= kPieceBytes) {
    sink_(view_of(out_));
    out_.clear();
  }
  if (!std::exchange(is_empty_, false)) out_.push_back(',');
  out_.append(opening);
  return out_;
}

TextBuffer& ArrayWriter::timed_item(std::string_view opening, Instant time, std::string_view rest) {
  if (time != time_) {
    time_ = time;
    time_text_ = '"' + format_instant(time, zone_) + '"';
  }
  item(opening).append(time_text_);
  out_.append(rest);
  return out_;
}

void ArrayWriter::finish() {
  out_.push_back(']');
  sink_(view_of(out_));
}

}  // namespace ovate
