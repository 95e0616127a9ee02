#include <algorithm>

#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "query/execution.h"

namespace ovate {
namespace {

using Analysis = SegmentMetadataQuery::Analysis;
using AggregatorMerge = SegmentMetadataQuery::AggregatorMerge;

bool wants(const SegmentMetadataQuery& query, Analysis analysis) {
  return std::ranges::find(query.analyses, analysis) != query.analyses.end();
}

Value blank_column(const ColumnType& type) {
  const std::string name = type.kind == ColumnType::Kind::Json      ? "json"
                           : type.kind == ColumnType::Kind::Complex ? type.complex_name
                                                                    : type.signature();
  return Value::object({{"typeSignature", type.signature()},
                        {"type", name},
                        {"hasMultipleValues", false},
                        {"hasNulls", false},
                        {"size", 0},
                        {"cardinality", nullptr},
                        {"minValue", nullptr},
                        {"maxValue", nullptr},
                        {"errorMessage", nullptr}});
}

/// Druid's estimate of the column's bytes in a flat text file.
std::size_t text_size(const ColumnReader& column, std::size_t rows) {
  if (column.info().type.is_number()) return rows * (column.info().name == kTimeColumn ? 10 : 8);
  if (column.dictionary() == nullptr) return 0;
  std::size_t size = 0;
  Buffer<std::size_t> counted_in_row(column.dictionary()->entries.size(), rows);
  for (std::size_t begin = 0; begin < rows; begin += kAlignedRows) {
    const auto strings = std::get<StringColumn>(column.read(begin, std::min(rows, begin + kAlignedRows)));
    for (std::size_t row = 0; row < strings.rows(); ++row) {
      for (const std::uint32_t id : strings.ids_of(row)) {
        if (std::exchange(counted_in_row[id], begin + row) != begin + row) size += strings.table->entries[id].size();
      }
    }
  }
  return size;
}

void analyze_dictionary(const ColumnReader& column, const SegmentMetadataQuery& query, Value& analysis) {
  analysis.set("cardinality", 0);
  if (!wants(query, Analysis::Cardinality) && !wants(query, Analysis::MinMax)) return;
  const auto table = column.dictionary();
  if (wants(query, Analysis::Cardinality)) analysis.set("cardinality", table ? table->entries.size() : 1);
  if (wants(query, Analysis::MinMax) && table && !table->entries.empty()) {
    if (!is_null(table->entries[0])) analysis.set("minValue", table->entries[0]);
    if (!is_null(table->entries.back())) analysis.set("maxValue", table->entries.back());
  }
}

Value analyze_column(const ColumnReader& column, std::size_t rows, const SegmentMetadataQuery& query) {
  const ColumnInfo& info = column.info();
  Value analysis = blank_column(info.type);
  analysis.set("hasMultipleValues", info.multi_value);
  analysis.set("hasNulls", info.has_nulls);
  if (wants(query, Analysis::Size)) analysis.set("size", text_size(column, rows));
  if (info.type.kind == ColumnType::Kind::String) analyze_dictionary(column, query, analysis);
  return analysis;
}

Value aggregators_by_name(const Value& aggregators) {
  if (!aggregators.is_array()) return {};
  Value named = Value::object();
  for (const Value& aggregator : aggregators.as_array()) {
    const Value& name = aggregator["name"].is_string() ? aggregator["name"] : aggregator["aggregator"]["name"];
    if (name.is_string()) named.set(name.as_string(), aggregator);
  }
  return named;
}

Value analyze(const SegmentRecord& record, const SegmentReader& segment, const SegmentMetadataQuery& query) {
  Value::Object columns;
  std::int64_t size = wants(query, Analysis::Size) ? std::int64_t(segment.columns().size() * segment.rows()) : 0;
  for (const std::string& name : listed_columns(segment)) {
    const bool included = !query.columns || std::ranges::find(*query.columns, name) != query.columns->end();
    if (!included && !wants(query, Analysis::Size)) continue;
    Value column = analyze_column(*segment.find(name), segment.rows(), query);
    size += column["size"].as_long();
    if (included) columns.emplace_back(name, std::move(column));
  }
  const Value& metadata = segment.metadata();
  const auto if_wanted = [&](Analysis analysis, const Value& value) {
    return wants(query, analysis) ? value : Value();
  };
  return Value::object({
      {"id", record.id()},
      {"intervals", if_wanted(Analysis::Interval, Value::array({format_interval(record.interval)}))},
      {"columns", std::move(columns)},
      {"size", size},
      {"numRows", segment.rows()},
      {"aggregators", if_wanted(Analysis::Aggregators, aggregators_by_name(metadata["aggregators"]))},
      {"timestampSpec", if_wanted(Analysis::TimestampSpec, metadata["timestampSpec"])},
      {"queryGranularity", if_wanted(Analysis::QueryGranularity, metadata["queryGranularity"])},
      {"rollup", if_wanted(Analysis::Rollup, metadata["rollup"].is_null() ? Value(true) : metadata["rollup"])},
  });
}

/// Null comes first.
bool is_before(const Value& left, const Value& right) {
  return !right.is_null() && (left.is_null() || compare_as_java(left.as_string(), right.as_string()) < 0);
}

void add_to(Value& total, const Value& other, std::string_view key) {
  total.set(key, total[key].as_long() + other[key].as_long());
}

void merge_column(Value& merged, const Value& other) {
  if (!merged["errorMessage"].is_null()) return;
  if (merged["typeSignature"] != other["typeSignature"]) {
    const std::string message =
        text("error:cannot_merge_diff_types: [{}] and [{}]", merged["type"].as_string(), other["type"].as_string());
    merged = blank_column({});
    merged.set("size", -1);
    merged.set("errorMessage", message);
    return;
  }
  for (const char* flag : {"hasMultipleValues", "hasNulls"}) {
    if (other[flag].as_bool()) merged.set(flag, true);
  }
  add_to(merged, other, "size");
  if (other["cardinality"].is_long()) {
    merged.set("cardinality", std::max(merged["cardinality"].as_long(), other["cardinality"].as_long()));
  }
  if (is_before(other["minValue"], merged["minValue"])) merged.set("minValue", other["minValue"]);
  if (is_before(merged["maxValue"], other["maxValue"])) merged.set("maxValue", other["maxValue"]);
}

/// `analyses` start with the latest. As in Druid, a merged aggregator is the one that combines its own column.
Value merge_aggregators(const std::vector<Value>& analyses, AggregatorMerge strategy) {
  Value merged;
  for (const Value& analysis : analyses) {
    if (analysis["aggregators"].is_null()) {
      if (strategy == AggregatorMerge::Strict) return {};
      continue;
    }
    for (const auto& [name, aggregator] : analysis["aggregators"].as_object()) {
      Value* known = merged.find(name);
      if (known == nullptr || strategy == AggregatorMerge::Earliest) {
        merged.set(name, aggregator);
      } else if (strategy != AggregatorMerge::Latest && (*known)["type"] != aggregator["type"]) {
        if (strategy == AggregatorMerge::Strict) return {};
        *known = Value();
      }
    }
  }
  return merged;
}

Value condensed_intervals(const std::vector<SegmentPart>& parts) {
  std::vector<Interval> intervals;
  for (const SegmentPart& part : parts) intervals.push_back(part.segment->interval);
  Value texts;
  for (const Interval interval : condense(std::move(intervals))) texts.push_back(format_interval(interval));
  return texts;
}

/// The latest segment sets the order of the columns.
Value merge(std::vector<Value> analyses, const SegmentMetadataQuery& query, const std::vector<SegmentPart>& parts) {
  std::ranges::reverse(analyses);
  Value merged = analyses[0];
  for (const Value& other : std::span(analyses).subspan(1)) {
    Value& columns = *merged.find("columns");
    for (const auto& [name, column] : other["columns"].as_object()) {
      Value* known = columns.find(name);
      known != nullptr ? merge_column(*known, column) : void(columns.set(name, column));
    }
    add_to(merged, other, "size");
    add_to(merged, other, "numRows");
    for (const char* key : {"timestampSpec", "queryGranularity", "rollup"}) {
      if (merged[key] != other[key]) merged.set(key, nullptr);
    }
  }
  SegmentRecord latest = *parts.back().segment;
  latest.version = "merged";
  merged.set("id", latest.id());
  merged.set("aggregators", merge_aggregators(analyses, query.aggregator_merge));
  if (wants(query, Analysis::Interval)) merged.set("intervals", condensed_intervals(parts));
  return merged;
}

}  // namespace

void answer(const SegmentMetadataQuery& query, const Execution& run, const AnswerSink& sink) {
  // A segment that shows in several parts counts once.
  std::vector<SegmentPart> parts = run.parts;
  const auto key = [](const SegmentPart& part) {
    return std::tuple(part.segment->interval.end, part.segment->shard.partition, part.segment.get());
  };
  std::ranges::sort(parts, {}, key);
  parts.erase(std::ranges::unique(parts, {}, key).begin(), parts.end());

  std::vector<Value> analyses(parts.size());
  parallel_for(parts.size(), [&](std::size_t index) {
    analyses[index] = analyze(*parts[index].segment, *run.open_segment(parts[index]), query);
  });
  if (query.merge && analyses.size() > 1) analyses = {merge(std::move(analyses), query, parts)};
  sink(to_json(Value(std::move(analyses))));
}

}  // namespace ovate
