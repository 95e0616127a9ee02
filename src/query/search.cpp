#include <algorithm>
#include <map>
#include <set>

#include "base/json.h"
#include "query/result_table.h"

namespace ovate {
namespace {

struct Hit {
  std::string_view value;
  const QueryDimension* dimension;
  std::int64_t count;
};

std::vector<QueryDimension> stored_dimensions(const Execution& run) {
  std::set<std::string> names;
  for (const SegmentPart& part : run.parts) {
    const auto segment = run.open_segment(part);
    for (const ColumnInfo& column : segment->columns()) {
      const bool is_scalar = column.type.is_number() || column.type == ColumnType{};
      if (column.is_dimension && is_scalar) names.insert(column.name);
    }
  }
  std::vector<QueryDimension> dimensions;
  for (const std::string& name : names) dimensions.push_back({name, name});
  return dimensions;
}

Value first_hits(std::vector<Hit>& hits, const SearchQuery& query) {
  std::ranges::stable_sort(hits, [&](const Hit& left, const Hit& right) {
    const int order = compare_strings(query.order, left.value, right.value);
    return order != 0 ? order < 0 : left.dimension->name < right.dimension->name;
  });
  Value shown = Value::array();
  for (const Hit& hit : std::span(hits).first(std::min(hits.size(), query.limit))) {
    shown.push_back(Value::object({{"dimension", hit.dimension->name},
                                   {"value", is_null(hit.value) ? Value() : Value(hit.value)},
                                   {"count", hit.count}}));
  }
  return shown;
}

}  // namespace

void answer(const SearchQuery& query, const Execution& run, const AnswerSink& sink) {
  const std::vector<QueryDimension> dimensions = query.dimensions.empty() ? stored_dimensions(run) : query.dimensions;
  const bool is_all = query.granularity.is_all();
  const Instant start = run.parts.empty() ? 0 : run.parts[0].segment->interval.start;
  std::map<Instant, std::vector<Hit>> buckets;
  for (const SegmentPart& part : run.parts) {
    buckets[is_all ? start : query.granularity.bucket_start(part.segment->interval.start)];
  }

  std::vector<ColumnPtr> searched;
  for (const QueryDimension& dimension : dimensions) {
    const GroupingPlan grouping{
        query.granularity, {&dimension, 1}, query.aggregators, GroupingPlan::MultiValue::EachDistinctOrNull};
    const Groups groups = group_rows(grouping, run).groups;
    const auto& values = std::get<StringColumn>(*searched.emplace_back(cast_column(groups.keys.back(), {})));
    for (std::size_t row = 0; row < groups.rows; ++row) {
      if (!query.matches(values.text(row))) continue;
      const Instant time = is_all ? start : value_at(*groups.keys[0], row).as_long();
      buckets[time].push_back({values.text(row), &dimension, value_at(*groups.totals[0], row).as_long()});
    }
  }

  ArrayWriter writer(run, sink, query.granularity.zone());
  for (auto& [time, hits] : buckets) {
    writer.timed_item(R"({"timestamp":)", time, R"(,"result":)").append(to_json(first_hits(hits, query)) + '}');
  }
  writer.finish();
}

}  // namespace ovate
