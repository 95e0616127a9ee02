#include "export/read_query.h"

#include <algorithm>

#include "base/error.h"
#include "cluster/task_actions.h"
#include "query/query_plan.h"
#include "spec/query_spec.h"

namespace ovate {
namespace {

/// Small enough that a reader holds little, and large enough for Arrow's consumers.
constexpr std::int64_t kReplyBatchRows = 16384;

/// Druid dropped select in 0.17. Its pages only cut up the same rows, so all of them are read.
Value scan_for_select(Value query) {
  const JsonReader json(query);
  std::vector<std::string> columns;
  for (const char* key : {"dimensions", "metrics"}) {
    for (const JsonReader& item : json[key].items()) {
      const bool is_spec = item.value().is_object();
      if (is_spec && item["extractionFn"]) item.reject("a scan has no extraction functions; use a virtual column");
      columns.push_back((is_spec ? item["dimension"] : item).as_string());
    }
  }
  if (!columns.empty() && std::ranges::count(columns, kTimeColumn) == 0) columns.emplace(columns.begin(), kTimeColumn);
  if (json["descending"].bool_or(false)) query.set("order", "descending");
  for (const char* key : {"dimensions", "metrics", "pagingSpec", "granularity", "descending"}) query.erase(key);
  query.set("queryType", "scan");
  query.set("columns", columns);
  return query;
}

Value given_query(const ReadRequest& request) {
  Value query = request.query.is_null() ? Value::object({{"queryType", "scan"}}) : request.query;
  if (!query.is_object()) refuse("a query must be a JSON object");
  if (query["queryType"] == "select") query = scan_for_select(std::move(query));
  if (!request.datasource.empty()) query.set("dataSource", request.datasource);
  if (query["dataSource"].is_null()) refuse("name a datasource, or give a query that does");
  if (query["intervals"].is_null()) query.set("intervals", intervals_to_json({kEternity}));
  return query;
}

std::vector<Interval> narrowed(const std::vector<Interval>& intervals, const std::vector<Interval>& limits) {
  if (limits.empty()) return intervals;
  std::vector<Interval> both;
  for (const Interval interval : intervals) {
    for (const Interval limit : limits) {
      if (interval.overlaps(limit)) both.push_back(interval.intersect(limit));
    }
  }
  return condense(std::move(both));
}

void check_readable(const Query& query) {
  if (query.type != "scan" && query.type != "timeseries" && query.type != "topN" && query.type != "groupBy") {
    refuse("only a scan, select, timeseries, topN or groupBy gives rows; use `ovate query` for a {}", query.type);
  }
  if (query.datasources.size() > 1) refuse("rows are read from one datasource at a time, not from a union");
  if (query.plan->pinned) refuse("intervals: give times, not segments; planning chooses the segments");
}

}  // namespace

Value query_of(const ReadRequest& request) {
  Value query = given_query(request);
  if (!request.filter.is_null()) {
    const Value both = Value::object({{"type", "and"}, {"fields", Value::array({query["filter"], request.filter})}});
    query.set("filter", query["filter"].is_null() ? request.filter : both);
  }
  const Query parsed = parse_query(query);
  check_readable(parsed);
  query.set("dataSource", parsed.datasources[0]);
  query.set("intervals", intervals_to_json(narrowed(parsed.plan->intervals, request.intervals)));
  if (Value* context = query.find("context"); context != nullptr && context->is_object()) {
    for (const char* key : {"queryId", "resultAsArray", "finalize", "serializeDateTimeAsLong"}) context->erase(key);
  }
  if (const auto* scan = std::get_if<ScanQuery>(&parsed.plan->body)) {
    std::vector<std::string> columns = request.columns.empty() ? scan->columns : request.columns;
    const bool needs_time = scan->order != ScanQuery::Order::None && !columns.empty();
    if (needs_time && std::ranges::count(columns, kTimeColumn) == 0) columns.emplace_back(kTimeColumn);
    query.set("columns", columns);
    query.set("resultFormat", "compactedList");
    query.set("batchSize", kReplyBatchRows);
  }
  return query;
}

Value pinned_to(Value query, const SplitPiece& piece) {
  const Value segment =
      Value::object({{"itvl", format_interval(piece.interval)}, {"ver", piece.version}, {"part", piece.partition}});
  query.set("intervals", Value::object({{"type", "segments"}, {"segments", Value::array({segment})}}));
  return query;
}

}  // namespace ovate
