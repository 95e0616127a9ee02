#include "spec/query_spec.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "spec/filter_spec.h"
#include "spec/query/aggregations.h"
#include "spec/query/columns.h"
#include "spec/with_path.h"

namespace ovate {
namespace {

using Body = decltype(QueryPlan::body);

std::vector<std::string> parse_datasources(const JsonReader& json) {
  if (!json.value().is_object()) return {json.as_string()};
  const std::string type = json["type"].string_or("table");
  if (type == "table") return {json["name"].as_string()};
  if (type != "union") json["type"].expected("table or union");
  std::vector<std::string> names;
  for (const JsonReader& member : json["dataSources"].items()) {
    for (std::string& name : parse_datasources(member)) names.push_back(std::move(name));
  }
  if (names.empty()) json["dataSources"].expected("at least one datasource");
  return names;
}

void parse_intervals(const JsonReader& json, QueryPlan& plan) {
  if (json.value().is_string()) {
    const std::string all = json.as_string();
    for (const std::string_view one : split(all, ',')) {
      const Value spelled(one);
      plan.intervals.push_back(with_path(JsonReader(spelled, json.path()), parse_interval));
    }
  } else if (!json.value().is_object()) {
    if (!json) json.expected("an array of intervals");
    for (const JsonReader& item : json.items()) plan.intervals.push_back(with_path(item, parse_interval));
  } else if (json["type"].string_or("intervals") == "segments") {
    std::vector<PinnedSegment>& pinned = plan.pinned.emplace();
    for (const JsonReader& item : json["segments"].items()) {
      const auto partition = std::min<std::size_t>(parse_count(item["part"], 0), std::numeric_limits<int>::max());
      pinned.push_back(
          {with_path(item["itvl"], parse_interval), item["ver"].as_string(), static_cast<std::int32_t>(partition)});
      plan.intervals.push_back(pinned.back().interval);
    }
  } else {
    parse_intervals(json["intervals"], plan);
  }
  plan.intervals = condense(std::move(plan.intervals));
}

ScanQuery::Order parse_scan_order(const JsonReader& json) {
  using enum ScanQuery::Order;
  const std::vector<JsonReader> keys = json["orderBy"].items();
  if (keys.size() > 1 || (!keys.empty() && keys[0]["columnName"].as_string() != kTimeColumn)) {
    json["orderBy"].reject("a scan can be ordered only by __time");
  }
  const JsonReader order = keys.empty() ? json["order"] : keys[0]["order"];
  if (!order) return None;
  return order.one_of<ScanQuery::Order>({{"none", None}, {"ascending", Ascending}, {"descending", Descending}});
}

ScanQuery parse_scan(const JsonReader& json) {
  constexpr std::size_t kDefaultBatchSize = 20480;
  ScanQuery query{json["columns"].strings()};
  const JsonReader format = json["resultFormat"];
  query.compact = format && format.one_of<bool>({{"list", false}, {"compactedList", true}});
  query.order = parse_scan_order(json);
  if (query.order != ScanQuery::Order::None && !query.columns.empty() &&
      std::ranges::count(query.columns, kTimeColumn) == 0) {
    json["columns"].reject("a scan in time order must select __time");
  }
  if (json["legacy"].bool_or(false)) json["legacy"].reject("Druid no longer has legacy scans");
  // Druid reads 0 as "not set".
  query.batch_size = parse_count(json["batchSize"], 0);
  if (query.batch_size == 0) query.batch_size = kDefaultBatchSize;
  if (const std::size_t limit = parse_count(json["limit"], 0)) query.limit = limit;
  query.offset = parse_count(json["offset"], 0);
  return query;
}

TimeBoundaryQuery parse_time_boundary(const JsonReader& json) {
  const std::string bound = json["bound"].string_or("");
  return {!equal_ignoring_case(bound, "maxTime"), !equal_ignoring_case(bound, "minTime")};
}

SegmentMetadataQuery::Analysis parse_analysis(const JsonReader& json) {
  using Analysis = SegmentMetadataQuery::Analysis;
  return json.one_of<Analysis>({{"cardinality", Analysis::Cardinality},
                                {"size", Analysis::Size},
                                {"interval", Analysis::Interval},
                                {"aggregators", Analysis::Aggregators},
                                {"minmax", Analysis::MinMax},
                                {"timestampSpec", Analysis::TimestampSpec},
                                {"queryGranularity", Analysis::QueryGranularity},
                                {"rollup", Analysis::Rollup}});
}

SegmentMetadataQuery parse_segment_metadata(const JsonReader& json) {
  using Analysis = SegmentMetadataQuery::Analysis;
  using enum SegmentMetadataQuery::AggregatorMerge;
  SegmentMetadataQuery query;
  if (!json["analysisTypes"]) query.analyses = {Analysis::Cardinality, Analysis::Interval, Analysis::MinMax};
  for (const JsonReader& item : json["analysisTypes"].items()) query.analyses.push_back(parse_analysis(item));
  const JsonReader include = json["toInclude"];
  if (include && include["type"].one_of<bool>({{"all", false}, {"none", true}, {"list", true}})) {
    query.columns = include["columns"].strings();
  }
  query.merge = json["merge"].bool_or(false);
  if (json["lenientAggregatorMerge"].bool_or(false)) query.aggregator_merge = Lenient;
  if (const JsonReader strategy = json["aggregatorMergeStrategy"]) {
    query.aggregator_merge = strategy.one_of<SegmentMetadataQuery::AggregatorMerge>(
        {{"strict", Strict}, {"lenient", Lenient}, {"earliest", Earliest}, {"latest", Latest}});
  }
  return query;
}

Body parse_body(const JsonReader& json, std::string_view type) {
  if (type == "scan") return parse_scan(json);
  if (type == "timeseries") return parse_timeseries(json);
  if (type == "topN") return parse_top_n(json);
  if (type == "groupBy") return parse_group_by(json);
  if (type == "search") return parse_search(json);
  if (type == "timeBoundary") return parse_time_boundary(json);
  if (type == "segmentMetadata") return parse_segment_metadata(json);
  if (type == "dataSourceMetadata") return DataSourceMetadataQuery{};
  if (type == "select") json["queryType"].reject("Druid no longer has select queries; use a scan");
  json["queryType"].expected(
      "timeseries, topN, groupBy, scan, search, timeBoundary, segmentMetadata or dataSourceMetadata");
}

}  // namespace

Query parse_query(const Value& document) {
  const JsonReader json(document);
  if (!document.is_object()) json.expected("a query, as a JSON object");
  Query query;
  query.id = json["context"]["queryId"].string_or(random_hex(32));
  query.type = json["queryType"].as_string();
  auto plan = std::make_shared<QueryPlan>();
  plan->body = parse_body(json, query.type);
  query.datasources = parse_datasources(json["dataSource"]);
  if (!json["intervals"] && (query.type == "timeBoundary" || query.type.ends_with("Metadata"))) {
    plan->intervals = {kEternity};
  } else {
    parse_intervals(json["intervals"], *plan);
  }
  plan->filter = parse_filter(json["filter"]);
  plan->virtual_columns = parse_virtual_columns(json["virtualColumns"]);
  plan->timeout_millis = static_cast<std::int64_t>(parse_count(json["context"]["timeout"], 0));
  if (json["context"]["bySegment"].bool_or(false))
    json["context"]["bySegment"].reject("ovate does not answer by segment");
  query.plan = std::move(plan);
  return query;
}

}  // namespace ovate
