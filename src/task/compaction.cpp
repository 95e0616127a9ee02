#include "task/compaction.h"

#include <map>
#include <ranges>
#include <set>

#include "base/json.h"
#include "base/parallel.h"
#include "segment/segment_reader.h"
#include "spec/aggregator_spec.h"

namespace ovate {
namespace {

/// A type that holds the values of both, so that a column whose type changed over time loses none.
void widen(DimensionSpec& dimension, const DimensionSpec& other) {
  if (dimension.type == other.type && dimension.automatic == other.automatic) return;
  if (dimension.automatic || other.automatic) {
    dimension.automatic = true;
    dimension.type.reset();
  } else {
    dimension.type = {dimension.type->is_number() && other.type->is_number() ? ColumnType::Kind::Double
                                                                             : ColumnType::Kind::String};
  }
}

/// What some segments say of how they were made.
struct StoredSchema {
  std::vector<DimensionSpec> dimensions;
  /// The dimensions that have had no value so far, whose type therefore does not count.
  std::set<std::string> only_nulls;
  /// The combining aggregator of each metric, as JSON, or null where a segment does not say.
  std::map<std::string, Value> metrics;
  std::set<std::string> conflicting_metrics;
  std::optional<Granularity> query_granularity;
  bool rollup = true;

  void add(const SegmentReader& segment) {
    const JsonReader metadata(segment.metadata());
    for (const JsonReader& order : metadata["ordering"].items()) {
      if (const ColumnReader* column = segment.find(order["columnName"].as_string())) add_dimension(column->info());
    }
    for (const ColumnInfo& column : segment.columns()) {
      if (column.is_dimension || column.name == kTimeColumn) {
        add_dimension(column);
      } else {
        add_metric(column.name, metadata["aggregators"]);
      }
    }
    rollup = rollup && metadata["rollup"].bool_or(false);
    const Granularity granularity =
        metadata["queryGranularity"] ? Granularity::from_json(metadata["queryGranularity"]) : Granularity();
    if (!query_granularity || granularity.is_finer_than(*query_granularity)) query_granularity = granularity;
  }

  void add_dimension(const ColumnInfo& column) {
    const DimensionSpec found{{.name = column.name,
                               .type = column.automatic ? std::nullopt : std::optional(column.type),
                               .automatic = column.automatic,
                               .bitmap_index = column.has_index || column.only_nulls},
                              MultiValueHandling::Array};
    const auto known = std::ranges::find(dimensions, column.name, &DimensionSpec::name);
    if (known == dimensions.end()) {
      dimensions.push_back(found);
      if (column.only_nulls) only_nulls.insert(column.name);
    } else if (!column.only_nulls && only_nulls.erase(column.name) > 0) {
      *known = found;
    } else if (!column.only_nulls) {
      widen(*known, found);
    }
  }

  void add_metric(const std::string& name, const JsonReader& aggregators) {
    Value combining;
    for (const JsonReader& aggregator : aggregators.items()) {
      if (aggregator["name"].string_or("") == name) combining = aggregator.value();
    }
    const auto [known, is_new] = metrics.emplace(name, combining);
    if (combining.is_null() || known->second["type"] != combining["type"]) conflicting_metrics.insert(name);
  }

  /// Equal for schemas that compact alike.
  std::string signature() const {
    Value json = Value::array({rollup, query_granularity->to_json(), conflicting_metrics.size()});
    for (const DimensionSpec& dimension : dimensions) {
      json.push_back(
          Value::array({dimension.name, dimension.type ? dimension.type->signature() : "", dimension.bitmap_index}));
    }
    for (const auto& [name, aggregator] : metrics) json.push_back(aggregator);
    return to_json(json);
  }

  std::vector<AggregatorPtr> aggregators() const {
    if (!conflicting_metrics.empty()) {
      fail("the segments do not agree on how to aggregate the metric {}. Give the compact task a metricsSpec",
           *conflicting_metrics.begin());
    }
    std::vector<AggregatorPtr> parsed;
    for (const auto& [name, json] : metrics) {
      const Value combining = parse_aggregator(JsonReader(json))->combining_json();
      parsed.push_back(parse_aggregator(JsonReader(combining)));
    }
    return parsed;
  }
};

/// The latest segments decide the order of the dimensions, as in Druid.
StoredSchema schema_of(const std::vector<SegmentPart>& parts, SegmentCache& segments, const Job& job) {
  StoredSchema schema;
  for (const SegmentPart& part : std::views::reverse(parts)) {
    job.check_cancelled();
    schema.add(*segments.open(*part.segment, job));
  }
  if (schema.dimensions.front().name == kTimeColumn) schema.dimensions.erase(schema.dimensions.begin());
  return schema;
}

/// The span of the segments that the task names, which must be all that show in it.
Interval span_of_named_segments(const std::vector<std::string>& ids, const Timeline& timeline) {
  const std::set<std::string> named(ids.begin(), ids.end());
  std::set<std::string> missing = named;
  Interval span{kMaxInstant, kMinInstant};
  for (const SegmentPtr& segment : timeline.segments()) {
    if (missing.erase(segment->id()) == 0) continue;
    span = span.hull(segment->interval);
  }
  if (!missing.empty()) fail("cannot compact the segment {}, which is not in use", *missing.begin());
  for (const SegmentPart& part : timeline.visible_parts({span})) {
    if (!named.contains(part.segment->id())) {
      fail("cannot compact {} without the segment {}, which also lies in it", format_interval(span),
           part.segment->id());
    }
  }
  return span;
}

/// The chunks that show in `interval`, with those that overlap joined.
std::vector<Interval> stored_chunks(const Timeline& timeline, Interval interval) {
  std::vector<Interval> chunks;
  for (const SegmentPart& part : timeline.visible_parts({interval})) chunks.push_back(part.segment->interval);
  return join_overlapping(std::move(chunks));
}

IndexTask reindexing(const CompactTask& task, const std::string& datasource, const StoredSchema& stored) {
  IndexTask step;
  step.tuning = task.tuning;
  step.drop_existing = task.drop_existing;
  DataSchema& schema = step.schema;
  schema.datasource = datasource;
  schema.timestamp = {.column = std::string(kTimeColumn), .parser = TimeParser("millis")};
  schema.metrics = task.metrics ? *task.metrics : stored.aggregators();
  schema.dimensions = task.dimensions.value_or(DimensionsSpec{.listed = stored.dimensions});
  for (const AggregatorPtr& metric : schema.metrics) {
    if (std::ranges::count(schema.dimensions.listed, metric->name(), &DimensionSpec::name) > 0) {
      fail("{} is a dimension, and a metric too. Give the compact task a dimensionsSpec without it", metric->name());
    }
    schema.dimensions.exclusions.push_back(metric->name());
    for (const std::string& field : metric->required_fields()) schema.dimensions.exclusions.push_back(field);
  }
  schema.granularity = {.segment = task.segment_granularity.value_or(*Granularity::named("all")),
                        .query = task.query_granularity.value_or(*stored.query_granularity),
                        .rollup = task.rollup.value_or(stored.rollup),
                        .intervals_are_chunks = !task.segment_granularity};
  schema.transform = task.transform;
  return step;
}

void add_interval(IndexTask& step, Interval interval) {
  std::vector<Interval>& intervals = step.schema.granularity.intervals;
  if (!intervals.empty() && intervals.back().end == interval.start) {
    std::get<DruidSource>(step.input.sources.back()).interval->end = interval.end;
  } else {
    step.input.sources.emplace_back(DruidSource{.datasource = step.schema.datasource, .interval = interval});
  }
  intervals.push_back(interval);
}

}  // namespace

std::vector<IndexTask> compaction_steps(const CompactTask& task, const std::string& datasource,
                                        const Timeline& timeline, SegmentCache& segments, const Job& job) {
  const Interval interval = task.interval ? *task.interval : span_of_named_segments(task.segment_ids, timeline);
  std::vector<Interval> spans = stored_chunks(timeline, interval);
  if (spans.empty())
    fail("there is nothing to compact: {} has no segments in {}", datasource, format_interval(interval));
  if (task.segment_granularity) {
    if (!task.allow_non_aligned_interval && !task.segment_granularity->is_aligned(interval)) {
      refuse("the interval to compact, {}, is not aligned with the segmentGranularity {}", format_interval(interval),
             to_json(task.segment_granularity->to_json()));
    }
    spans = {interval};
  }

  std::vector<StoredSchema> schemas(spans.size());
  parallel_for(spans.size(),
               [&](std::size_t i) { schemas[i] = schema_of(timeline.visible_parts({spans[i]}), segments, job); });
  std::vector<IndexTask> steps;
  std::map<std::string, std::size_t> step_of_schema;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const auto [known, is_new] = step_of_schema.emplace(schemas[i].signature(), steps.size());
    if (is_new) steps.push_back(reindexing(task, datasource, schemas[i]));
    add_interval(steps[known->second], spans[i]);
  }
  return steps;
}

}  // namespace ovate
