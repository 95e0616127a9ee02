#include <algorithm>

#include "column/gather.h"
#include "query/result_order.h"
#include "query/result_table.h"

namespace ovate {
namespace {

Buffer<std::uint8_t> null_flags(const Column& column) {
  Buffer<std::uint8_t> flags(row_count(column));
  for (std::size_t row = 0; row < flags.size(); ++row) flags[row] = value_at(column, row).is_null();
  return flags;
}

/// A null metric ranks last and a null dimension first, whichever way the ranking runs.
ResultOrder ranking_of(const TopNQuery& query, const ResultTable& table) {
  const bool by_dimension = query.ranking.column == query.dimensions[0].name;
  if (query.ranking.descending != by_dimension) return {table.finalized, std::array{query.ranking}};
  const ColumnPtr values = table.finalized[query.ranking.column];
  const Batch batch{table.finalized.rows, {{"null", share(BoolColumn{null_flags(*values), {}})}, {"value", values}}};
  return {batch, std::array{Ordering{"null", by_dimension}, Ordering{"value", by_dimension, query.ranking.as_text}}};
}

void drop_through_stop(const TopNQuery& query, const StringColumn& values, Buffer<std::uint32_t>& rows) {
  const auto is_passed = [&](std::uint32_t row) {
    const int order = compare_strings(query.ranking.as_text.value(), values.text(row), query.previous_stop.value());
    return is_null(values.text(row)) || (query.ranking.descending ? order >= 0 : order <= 0);
  };
  rows.resize(rows.size() - std::ranges::remove_if(rows, is_passed).size());
}

}  // namespace

void answer(const TopNQuery& query, const Execution& run, const AnswerSink& sink) {
  const auto [groups, covered] =
      group_rows({query.granularity, query.dimensions, query.aggregators, GroupingPlan::MultiValue::Each}, run);
  const Instant start = start_of_rows(covered, run.plan);
  const ResultTable table(query, groups, start);
  const ResultOrder ranking = ranking_of(query, table);
  const ColumnPtr texts = query.previous_stop ? cast_column(table.finalized[query.ranking.column], {}) : nullptr;
  Buffer<Instant> buckets = buckets_over(covered, query.granularity);
  if (query.granularity.is_all() && !buckets.empty()) buckets = {start};

  ArrayWriter writer(run, sink, query.granularity.zone());
  const JsonRows rows(table.shown, table.names, JsonRows::Shape::Object);
  for (const Instant bucket : buckets) {
    const std::size_t first = table.first_row_from(bucket);
    Buffer<std::uint32_t> best = row_numbers(table.first_row_from(bucket + 1) - first, first);
    if (texts) drop_through_stop(query, std::get<StringColumn>(*texts), best);
    ranking.sort(best, query.threshold);
    TextBuffer& out = writer.timed_item(R"({"timestamp":)", bucket, R"(,"result":[)");
    for (const std::uint32_t& row : best) {
      if (&row != best.begin()) out.push_back(',');
      rows.append(out, row);
    }
    out.append(std::string_view("]}"));
  }
  writer.finish();
}

}  // namespace ovate
