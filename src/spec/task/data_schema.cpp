#include <algorithm>
#include <set>

#include "base/strings.h"
#include "segment/segment_writer.h"
#include "spec/aggregator_spec.h"
#include "spec/task/spec_parts.h"
#include "spec/transform_spec.h"

namespace ovate {

namespace {

constexpr std::string_view kTime = "__time";

TimestampSpec read_timestamp(const JsonReader& json) {
  if (!json) json.expected("an object with the time's column and format");
  TimestampSpec spec;
  spec.column = json["column"].string_or(spec.column);
  const std::string format = json["format"].string_or("auto");
  spec.parser = at_path(json["format"], [&] { return TimeParser(format); });
  if (json["missingValue"]) spec.missing_value = read_instant(json["missingValue"]);
  return spec;
}

std::optional<ColumnType> read_cast_type(const JsonReader& json) {
  if (!json) return std::nullopt;
  const std::string signature = json.as_string();
  if (equal_ignoring_case(signature, "FLOAT")) return ColumnType{.kind = ColumnType::Kind::Double};
  if (equal_ignoring_case(signature, "ARRAY<FLOAT>")) return ColumnType{.kind = ColumnType::Kind::DoubleArray};
  ColumnType type = at_path(json, [&] { return ColumnType::parse(signature); });
  if (type.kind == ColumnType::Kind::Complex) json.expected("a string, number, array or JSON type");
  return type;
}

DimensionSpec read_dimension(const JsonReader& json) {
  using enum ColumnType::Kind;
  const bool is_object = json.value().is_object();
  DimensionSpec dimension;
  dimension.name = (is_object ? json["name"] : json).as_string();
  dimension.type = ColumnType{.kind = String};
  if (dimension.name.empty()) json.reject("a dimension's name must not be empty");
  if (!is_object) return dimension;

  if (const JsonReader type = json["type"]) {
    dimension.type->kind = type.one_of<ColumnType::Kind>(
        {{"string", String}, {"long", Long}, {"float", Float}, {"double", Double}, {"auto", Json}, {"json", Json}});
  }
  dimension.bitmap_index = json["createBitmapIndex"].bool_or(true);
  if (const JsonReader handling = json["multiValueHandling"]) {
    dimension.multi_value_handling =
        handling.one_of<MultiValueHandling>({{"sorted_array", MultiValueHandling::SortedArray},
                                             {"sorted_set", MultiValueHandling::SortedSet},
                                             {"array", MultiValueHandling::Array}});
  }
  if (dimension.type->kind == Json) {
    dimension.automatic = true;
    dimension.bitmap_index = true;
    dimension.type = read_cast_type(json["castToType"]);
    if (json["formatVersion"].long_or(5) != 5) json["formatVersion"].expected("5, the only format that ovate writes");
    refuse_unsupported(json["columnFormatSpec"], "the indexSpec applies to every column");
  }
  refuse_unsupported(json["maxStringLength"], "cut the values with a transform");
  return dimension;
}

void place_time(const JsonReader& json, std::vector<DimensionSpec>& listed) {
  const bool sorted_by_time = json["forceSegmentSortByTime"].bool_or(true);
  const auto time = std::ranges::find(listed, kTime, &DimensionSpec::name);
  if (time == listed.end()) return;
  if (time->automatic || time->type != ColumnType{.kind = ColumnType::Kind::Long}) {
    json["dimensions"].reject("__time can be listed only with the type long");
  }
  if (time != listed.begin() && sorted_by_time) {
    json["dimensions"].reject("__time must come first, unless forceSegmentSortByTime is false");
  }
}

GranularitySpec read_granularity(const JsonReader& json) {
  GranularitySpec spec;
  spec.intervals_are_chunks = json["type"] && json["type"].one_of<bool>({{"uniform", false}, {"arbitrary", true}});
  spec.segment = json["segmentGranularity"] ? Granularity::from_json(json["segmentGranularity"])
                                            : Granularity::of_period({.days = 1});
  if (json["queryGranularity"]) spec.query = Granularity::from_json(json["queryGranularity"]);
  spec.rollup = json["rollup"].bool_or(true);
  spec.intervals = read_intervals(json["intervals"]);
  if (!spec.intervals_are_chunks) return spec;

  if (spec.intervals.empty()) json["intervals"].expected("the chunks of an arbitrary granularitySpec");
  std::ranges::sort(spec.intervals);
  const auto overlap =
      std::ranges::adjacent_find(spec.intervals, [](Interval left, Interval right) { return left.overlaps(right); });
  if (overlap != spec.intervals.end()) {
    json["intervals"].reject(text("{} overlaps {}", format_interval(overlap[0]), format_interval(overlap[1])));
  }
  return spec;
}

void exclude_inputs_and_metrics(DataSchema& schema) {
  std::vector<std::string>& exclusions = schema.dimensions.exclusions;
  exclusions.push_back(schema.timestamp.column);
  exclusions.emplace_back(kTime);
  for (const AggregatorPtr& metric : schema.metrics) {
    exclusions.push_back(metric->name());
    for (std::string& field : metric->required_fields()) exclusions.push_back(std::move(field));
  }
  std::set<std::string> distinct(exclusions.begin(), exclusions.end());
  for (const DimensionSpec& dimension : schema.dimensions.listed) distinct.erase(dimension.name);
  exclusions.assign(distinct.begin(), distinct.end());
}

void refuse_query_only_aggregator(const JsonReader& metric) {
  const std::string type = metric["type"].as_string();
  if (type == "filtered") refuse_query_only_aggregator(metric["aggregator"]);
  if (type.ends_with("Any") || type == "doubleMean") metric["type"].reject(type + " is only for queries, as in Druid");
}

}  // namespace

DimensionsSpec read_dimensions(const JsonReader& json) {
  DimensionsSpec spec;
  spec.exclusions = json["dimensionExclusions"].strings();
  const std::set<std::string> excluded(spec.exclusions.begin(), spec.exclusions.end());
  for (const JsonReader& item : json["dimensions"].items()) {
    spec.listed.push_back(read_dimension(item));
    const std::string& name = spec.listed.back().name;
    if (excluded.contains(name)) item.reject(text("{} is also among the dimensionExclusions", quoted_excerpt(name)));
  }
  refuse_unsupported(json["spatialDimensions"], "it writes no spatial index");
  place_time(json, spec.listed);
  spec.include_all = json["includeAllDimensions"].bool_or(false);
  if (json["useSchemaDiscovery"].bool_or(false)) {
    spec.discovery = DimensionsSpec::Discovery::Automatic;
    spec.include_all = true;
  } else if (spec.include_all || spec.listed.empty()) {
    spec.discovery = DimensionsSpec::Discovery::Strings;
  }
  return spec;
}

std::vector<AggregatorPtr> read_metrics(const JsonReader& json) {
  std::vector<AggregatorPtr> metrics = parse_aggregators(json);
  for (const JsonReader& metric : json.items()) refuse_query_only_aggregator(metric);
  return metrics;
}

void check_column_names(const JsonReader& json, const DimensionsSpec& dimensions,
                        const std::vector<AggregatorPtr>& metrics) {
  std::set<std::string> names;
  const auto claim = [&](const std::string& name) {
    at_path(json, [&] { check_column_name(name); });
    if (!names.insert(name).second) {
      json.reject(
          text("more than one column is named {}; the time, the dimensions and the metrics need names of their own",
               quoted_excerpt(name)));
    }
  };
  for (const DimensionSpec& dimension : dimensions.listed) claim(dimension.name);
  names.emplace(kTime);
  for (const AggregatorPtr& metric : metrics) {
    if (metric->name().empty()) json["metricsSpec"].reject("a metric's name must not be empty");
    claim(metric->name());
  }
}

DataSchema read_data_schema(const JsonReader& json, const SpecOptions& options) {
  if (!json) json.expected("an object");
  if (json["parser"]) {
    json["parser"].reject(
        "only an index_hadoop task takes a parser; use timestampSpec and dimensionsSpec here, and "
        "ioConfig.inputFormat");
  }
  refuse_unsupported(json["projections"], "it builds no projections");
  json.accept({"dataSource"});
  DataSchema schema{.datasource = options.datasource ? *options.datasource : read_identifier(json["dataSource"]),
                    .timestamp = read_timestamp(json["timestampSpec"]),
                    .dimensions = read_dimensions(json["dimensionsSpec"]),
                    .metrics = read_metrics(json["metricsSpec"]),
                    .granularity = read_granularity(json["granularitySpec"]),
                    .transform = parse_transform_spec(json["transformSpec"])};
  if (!json["dimensionsSpec"]) json["dimensionsSpec"].expected("an object; {} finds the dimensions in the input");
  check_column_names(json, schema.dimensions, schema.metrics);
  exclude_inputs_and_metrics(schema);
  return schema;
}

}  // namespace ovate
