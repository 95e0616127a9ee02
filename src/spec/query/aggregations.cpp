#include "spec/query/aggregations.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "spec/aggregator_spec.h"
#include "spec/extraction_spec.h"
#include "spec/filter_spec.h"
#include "spec/query/columns.h"
#include "spec/query/post_aggregators.h"

namespace ovate {
namespace {

Granularity parse_granularity(const JsonReader& json) {
  return json ? Granularity::from_json(json) : Granularity::named("all").value();
}

/// Fills in what the queries share, and returns the columns of the result.
ResultTypes parse_aggregation(const JsonReader& json, const std::vector<JsonReader>& dimensions, Aggregation& query) {
  ResultTypes types{{std::string(kTimeColumn), ColumnType{ColumnType::Kind::Long}}};
  const auto declare = [&](const JsonReader& where, const std::string& name, std::optional<ColumnType> type) {
    if (!types.emplace(name, std::move(type)).second) where.reject(text("the name {} is taken", quoted_excerpt(name)));
  };
  query.granularity = parse_granularity(json["granularity"]);
  query.finalize = json["context"]["finalize"].bool_or(true);
  for (const JsonReader& item : dimensions) {
    const QueryDimension& dimension = query.dimensions.emplace_back(parse_query_dimension(item));
    declare(item, dimension.name, dimension.type);
  }
  for (const JsonReader& item : json["aggregations"].items()) {
    const Aggregator& aggregator = *query.aggregators.emplace_back(parse_aggregator(item));
    declare(item, aggregator.name(), finalized_type(aggregator));
  }
  for (const JsonReader& item : json["postAggregations"].items()) {
    const PostAggregator& post_aggregator = query.post_aggregators.emplace_back(parse_post_aggregator(item, types));
    declare(item, post_aggregator.name, post_aggregator.type);
  }
  return types;
}

Ordering by_dimension(const QueryDimension& dimension, StringOrder order) {
  const bool is_natural = dimension.type.is_array() || (dimension.type.is_number() && order == StringOrder::Numeric);
  return {dimension.name, false, is_natural ? std::nullopt : std::optional(order)};
}

void parse_ranking(const JsonReader& json, const ResultTypes& types, TopNQuery& query) {
  const bool is_name = !json.value().is_object();
  const std::string type = is_name ? "numeric" : json["type"].string_or("numeric");
  if (type == "inverted") {
    parse_ranking(json["metric"], types, query);
    query.ranking.descending = !query.ranking.descending;
  } else if (type == "numeric") {
    query.ranking = {parse_result_name(is_name ? json : json["metric"], types), true};
    if (query.ranking.column == query.dimensions[0].name) json.expected("an aggregator or a post-aggregator");
  } else if (type == "dimension" || type == "lexicographic" || type == "alphaNumeric") {
    const auto usual = type == "alphaNumeric" ? StringOrder::Alphanumeric : StringOrder::Lexicographic;
    query.ranking = {query.dimensions[0].name, false, parse_string_order(json["ordering"], usual)};
    query.previous_stop = json["previousStop"].optional_string();
  } else {
    json["type"].expected("numeric, dimension or inverted");
  }
}

Value two_valued(Value filter) { return Value::object({{"type", "istrue"}, {"field", std::move(filter)}}); }

Value comparison_as_filter(const JsonReader& json, std::string_view type, const ResultTypes& types) {
  const std::string column = parse_result_name(json["aggregation"], types);
  if (type == "equalTo" && !json["value"]) return Value::object({{"type", "null"}, {"column", column}});
  const bool is_long = json["value"].value().is_long() && types.at(column) == ColumnType{ColumnType::Kind::Long};
  const Value value = is_long ? json["value"].value() : Value(json["value"].as_double());
  Value range = Value::object({{"type", "range"}, {"column", column}, {"matchValueType", is_long ? "LONG" : "DOUBLE"}});
  if (type != "lessThan") range.set("lower", value);
  if (type != "greaterThan") range.set("upper", value);
  range.set("lowerOpen", type == "greaterThan");
  range.set("upperOpen", type == "lessThan");
  return range;
}

/// A having spec is a filter in two-valued logic.
Value having_as_filter(const JsonReader& json, const ResultTypes& types) {
  const std::string type = json["type"].as_string();
  if (type == "always") return Value::object({{"type", "true"}});
  if (type == "not") return Value::object({{"type", "not"}, {"field", having_as_filter(json["havingSpec"], types)}});
  if (type == "and" || type == "or") {
    Value fields = Value::array();
    for (const JsonReader& item : json["havingSpecs"].items()) fields.push_back(having_as_filter(item, types));
    return Value::object({{"type", type}, {"fields", std::move(fields)}});
  }
  if (type == "filter") {
    if (!parse_filter(json["filter"])) json["filter"].expected("a filter");
    return two_valued(json["filter"].value());
  }
  if (type == "dimSelector") {
    Value selector = json.value();
    selector.set("type", "selector");
    return two_valued(std::move(selector));
  }
  if (type != "greaterThan" && type != "lessThan" && type != "equalTo") json["type"].expected("a having spec");
  return two_valued(comparison_as_filter(json, type, types));
}

Ordering parse_ordering(const JsonReader& json, const ResultTypes& types, const GroupByQuery& query) {
  if (!json.value().is_object()) {
    const Value spelled_out = Value::object({{"dimension", json.value()}});
    return parse_ordering(JsonReader(spelled_out, json.path()), types, query);
  }
  Ordering ordering{parse_result_name(json["dimension"], types)};
  const auto dimension = std::ranges::find(query.dimensions, ordering.column, &QueryDimension::name);
  if (dimension != query.dimensions.end())
    ordering = by_dimension(*dimension, parse_string_order(json["dimensionOrder"]));
  ordering.descending =
      json["direction"] &&
      json["direction"].one_of<bool>({{"ascending", false}, {"asc", false}, {"descending", true}, {"desc", true}});
  return ordering;
}

std::vector<std::string> parse_subtotal(const JsonReader& json, const GroupByQuery& query) {
  for (const JsonReader& name : json.items()) {
    if (std::ranges::count(query.dimensions, name.as_string(), &QueryDimension::name) == 0) {
      name.expected("the output name of a dimension");
    }
  }
  return json.strings();
}

}  // namespace

std::size_t parse_count(const JsonReader& json, std::size_t fallback, std::int64_t least) {
  if (!json) return fallback;
  if (json.as_long() < least) json.expected(text("a number of at least {}", least));
  return static_cast<std::size_t>(json.as_long());
}

TimeseriesQuery parse_timeseries(const JsonReader& json) {
  TimeseriesQuery query;
  parse_aggregation(json, {}, query);
  query.descending = json["descending"].bool_or(false);
  query.skip_empty_buckets = json["context"]["skipEmptyBuckets"].bool_or(false);
  query.grand_total = json["context"]["grandTotal"].bool_or(false);
  if (const std::size_t limit = parse_count(json["limit"], 0)) query.limit = limit;
  return query;
}

TopNQuery parse_top_n(const JsonReader& json) {
  TopNQuery query;
  parse_ranking(json["metric"], parse_aggregation(json, {json["dimension"]}, query), query);
  if (!json["threshold"]) json["threshold"].expected("a number");
  query.threshold = parse_count(json["threshold"], 0, 1);
  return query;
}

GroupByQuery parse_group_by(const JsonReader& json) {
  constexpr std::size_t kMaxSubtotals = 4096;
  GroupByQuery query;
  const ResultTypes types = parse_aggregation(json, json["dimensions"].items(), query);
  for (const JsonReader& names : json["subtotalsSpec"].items()) query.subtotals.push_back(parse_subtotal(names, query));
  if (query.subtotals.size() > kMaxSubtotals) json["subtotalsSpec"].expected(text("at most {} sets", kMaxSubtotals));
  if (json["having"]) {
    const Value filter = having_as_filter(json["having"], types);
    query.having = parse_filter(JsonReader(filter, json["having"].path()));
  }
  const JsonReader limit = json["limitSpec"];
  for (const JsonReader& column : limit["columns"].items()) query.order.push_back(parse_ordering(column, types, query));
  query.offset = parse_count(limit["offset"], 0);
  query.limit = parse_count(limit["limit"], kNoLimit, 1);
  query.sort_by_dimensions_first = json["context"]["sortByDimsFirst"].bool_or(false);
  query.result_as_array = json["context"]["resultAsArray"].bool_or(false);
  return query;
}

SearchQuery parse_search(const JsonReader& json) {
  constexpr std::size_t kDefaultLimit = 1000;
  SearchQuery query;
  query.granularity = parse_granularity(json["granularity"]);
  for (const JsonReader& item : json["searchDimensions"].items())
    query.dimensions.push_back(parse_query_dimension(item));
  const Value count = Value::object({{"type", "count"}, {"name", "count"}});
  query.aggregators = {parse_aggregator(JsonReader(count))};
  query.matches = json["query"] ? parse_search_query(json["query"]) : [](std::string_view) { return true; };
  query.order = parse_string_order(json["sort"].value().is_object() ? json["sort"]["type"] : json["sort"]);
  query.limit = parse_count(json["limit"], 0);
  if (query.limit == 0) query.limit = kDefaultLimit;
  return query;
}

}  // namespace ovate
