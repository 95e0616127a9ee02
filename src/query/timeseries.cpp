#include <algorithm>

#include "column/gather.h"
#include "query/result_table.h"

namespace ovate {
namespace {

/// Druid fills in buckets only between a segment's first and last, but always gives the bucket ALL.
Groups empty_buckets(const TimeseriesQuery& query, const std::vector<Interval>& covered) {
  if (query.granularity.is_all()) return {1, {}, {}};
  Buffer<Instant> starts = buckets_over(covered, query.granularity, query.limit, query.descending);
  const std::size_t count = starts.size();
  return {count, {share(LongColumn{std::move(starts), {}})}, {}};
}

/// Of the buckets that are shown, as in Druid.
ResultTable grand_total(const TimeseriesQuery& query, const Groups& groups, std::span<const std::uint32_t> shown) {
  Groups rows{shown.size(), {}, {}};
  for (const ColumnPtr& totals : groups.totals) rows.totals.push_back(share(take(*totals, shown)));
  Aggregation over_all = query;
  over_all.granularity = *Granularity::named("all");
  return {over_all, merge_groups(std::array{rows, Groups{1, {}, {}}}, query.aggregators), 0};
}

}  // namespace

void answer(const TimeseriesQuery& query, const Execution& run, const AnswerSink& sink) {
  auto [groups, covered] = group_rows({query.granularity, {}, query.aggregators}, run);
  if (!query.skip_empty_buckets) {
    groups = merge_groups(std::array{groups, empty_buckets(query, covered)}, query.aggregators);
  }
  Buffer<std::uint32_t> shown = row_numbers(groups.rows);
  if (query.descending) std::ranges::reverse(shown);
  shown.resize(std::min(shown.size(), query.limit));
  const ResultTable table(query, groups, start_of_rows(covered, run.plan));
  const auto total = query.grand_total ? std::optional(grand_total(query, groups, shown)) : std::nullopt;

  ArrayWriter writer(run, sink, query.granularity.zone());
  const JsonRows rows(table.shown, table.names, JsonRows::Shape::Object);
  for (const std::uint32_t row : shown) {
    TextBuffer& out = writer.timed_item(R"({"timestamp":)", table.time(row), R"(,"result":)");
    rows.append(out, row);
    out.push_back('}');
  }
  if (total) {
    TextBuffer& out = writer.item(R"({"timestamp":null,"result":)");
    JsonRows(total->shown, total->names, JsonRows::Shape::Object).append(out, 0);
    out.push_back('}');
  }
  writer.finish();
}

}  // namespace ovate
