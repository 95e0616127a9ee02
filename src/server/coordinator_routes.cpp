#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/json.h"
#include "server/routes.h"

// One process is the whole cluster, so a segment that is used is also loaded.

namespace ovate {

namespace {

using Names = Router::Names;
using Segments = std::vector<SegmentPtr>;

constexpr std::string_view kTier = "_default_tier";

Interval interval_in_path(std::string text) {
  std::ranges::replace(text, '_', '/');
  return parse_interval(text);
}

Value listing(std::span<const SegmentPtr> segments, bool full) {
  Value list = Value::array();
  for (const SegmentPtr& segment : segments) list.push_back(full ? segment->to_json() : Value(segment->id()));
  return list;
}

Value totals(const Segments& segments) {
  std::int64_t bytes = 0;
  for (const SegmentPtr& segment : segments) bytes += segment->bytes;
  return Value::object({{"size", bytes}, {"count", segments.size()}});
}

Value summary(const Segments& segments) {
  const Value sums = totals(segments);
  Instant end = kMinInstant;
  for (const SegmentPtr& segment : segments) end = std::max(end, segment->interval.end);
  const Value tier =
      Value::object({{"size", sums["size"]}, {"replicatedSize", sums["size"]}, {"segmentCount", sums["count"]}});
  return Value::object({{"tiers", Value::object({{kTier, tier}})},
                        {"segments", Value::object({{"count", sums["count"]},
                                                    {"size", sums["size"]},
                                                    {"replicatedSize", sums["size"]},
                                                    {"minTime", format_instant(segments.front()->interval.start)},
                                                    {"maxTime", format_instant(end)}})}});
}

Value with_segments(const Segments& segments) {
  return Value::object(
      {{"name", segments.front()->datasource}, {"properties", Value::object()}, {"segments", listing(segments, true)}});
}

Value served_segment(const SegmentRecord& segment) {
  return Value::object({{"metadata", segment.to_json()}, {"servers", Value::array({"ovate"})}});
}

/// Newest first. Without `simple` or `full`, only the intervals.
Value by_interval(const Segments& segments, const Request& request) {
  std::map<Interval, Segments, std::greater<>> chunks;
  for (const SegmentPtr& segment : segments) chunks[segment->interval].push_back(segment);
  Value::Array names;
  Value::Object details;
  for (const auto& [interval, members] : chunks) {
    names.emplace_back(format_interval(interval));
    Value::Object full;
    if (request.has("full")) {
      for (const SegmentPtr& segment : members) full.emplace_back(segment->id(), served_segment(*segment));
    }
    details.emplace_back(format_interval(interval), request.has("full") ? Value(std::move(full)) : totals(members));
  }
  return request.has("full") || request.has("simple") ? Value(std::move(details)) : Value(std::move(names));
}

Value load_status(const std::vector<std::string>& datasources, const Request& request) {
  const bool counts_missing = request.has("simple") || request.has("full");
  Value status = Value::object();
  for (const std::string& name : datasources) status.set(name, counts_missing ? Value(0) : Value(100.0));
  return request.has("full") ? Value::object({{kTier, status}}) : status;
}

SegmentSelection read_selection(const Request& request) {
  const Value body = parse_json(request.body);
  const JsonReader json(body);
  SegmentSelection selection;
  if (!json["segmentIds"].items().empty()) selection.ids = json["segmentIds"].strings();
  if (json["versions"]) selection.versions = json["versions"].strings();
  if (static_cast<bool>(json["interval"]) == selection.ids.has_value() || (selection.ids && selection.versions)) {
    refuse("give either an interval, perhaps with versions, or segmentIds");
  }
  if (json["interval"]) selection.interval = parse_interval(json["interval"].as_string());
  return selection;
}

Response mark(Workspace& workspace, const std::string& datasource, const SegmentSelection& selection, bool used) {
  if (workspace.has_cluster()) refuse("segments of a cluster are marked through its own Overlord");
  const std::size_t changed = workspace.home().mark(datasource, selection, used);
  return Response::json(Value::object({{"numChangedSegments", changed}, {"segmentStateChanged", changed > 0}}));
}

void add_marking_routes(Router& router, Workspace& workspace, const std::string& datasource) {
  for (const bool used : {true, false}) {
    const char* method = used ? "POST" : "DELETE";
    router.add(method, datasource, [&workspace, used](const Request& request, const Names& names) {
      if (request.has("kill")) refuse("to delete segments for good, submit a kill task");
      return mark(workspace, names[0], {}, used);
    });
    router.add(method, datasource + "/segments/*", [&workspace, used](const Request&, const Names& names) {
      return mark(workspace, names[0], {.ids = std::vector{names[1]}}, used);
    });
    router.add("POST", datasource + (used ? "/markUsed" : "/markUnused"),
               [&workspace, used](const Request& request, const Names& names) {
                 return mark(workspace, names[0], read_selection(request), used);
               });
  }
}

/// Answers from the used segments of the datasource that the path names first, or with `status` if there are none.
Router::Action of_datasource(Workspace& workspace, int status,
                             std::function<Value(const Segments&, const Request&, const Names&)> describe) {
  return [&workspace, status, describe = std::move(describe)](const Request& request, const Names& names) {
    const auto timeline = workspace.catalog().timeline(names[0]);
    const Value answer = timeline->segments().empty() ? Value() : describe(timeline->segments(), request, names);
    return answer.is_null() ? Response{.status = status} : Response::json(answer);
  };
}

Value list_datasources(Workspace& workspace, const Request& request) {
  if (request.has("includeUnused") || request.has("includeDisabled")) return workspace.home().all_datasources();
  if (!request.has("full") && !request.has("simple")) return workspace.catalog().datasources();
  Value list = Value::array();
  for (const std::string& name : workspace.catalog().datasources()) {
    const auto timeline = workspace.catalog().timeline(name);
    if (timeline->segments().empty()) continue;
    list.push_back(request.has("full")
                       ? with_segments(timeline->segments())
                       : Value::object({{"name", name}, {"properties", summary(timeline->segments())}}));
  }
  return list;
}

Value list_segments(const Segments& segments, const Request& request, const Names& /*names*/) {
  return listing(segments, request.has("full"));
}

void add_served_routes(Router& router, Workspace& workspace) {
  const std::string root = "/druid/coordinator/v1/datasources";
  const auto add = [&](const std::string& path,
                       std::function<Value(const Segments&, const Request&, const Names&)> describe) {
    router.add("GET", root + path, of_datasource(workspace, 204, std::move(describe)));
  };
  add("/*", [](const Segments& segments, const Request& request, const Names&) {
    return request.has("full") ? with_segments(segments) : summary(segments);
  });
  add("/*/loadstatus",
      [](const Segments&, const Request& request, const Names& names) { return load_status(names, request); });
  add("/*/tiers", [](const Segments&, const Request&, const Names&) { return Value::array({kTier}); });
  add("/*/segments", list_segments);
  add("/*/segments/*", [](const Segments& segments, const Request&, const Names& names) {
    const auto found = std::ranges::find(segments, names[1], &SegmentRecord::id);
    return found == segments.end() ? Value() : served_segment(**found);
  });
  add("/*/intervals",
      [](const Segments& segments, const Request& request, const Names&) { return by_interval(segments, request); });
  add("/*/intervals/*", [](Segments segments, const Request& request, const Names& names) {
    const Interval interval = interval_in_path(names[1]);
    std::erase_if(segments, [&](const SegmentPtr& segment) { return !interval.contains(segment->interval); });
    return request.has("full") || request.has("simple") ? by_interval(segments, request) : listing(segments, false);
  });
}

Response visible_segments(Workspace& workspace, const Request& request, const std::string& datasource) {
  const Value body = parse_json(request.body);
  std::vector<Interval> intervals;
  for (const std::string& interval : JsonReader(body).strings()) intervals.push_back(parse_interval(interval));
  Segments segments;
  std::set<const SegmentRecord*> seen;
  for (const TimelineEntry& entry : workspace.catalog().timeline(datasource)->lookup(intervals)) {
    std::ranges::copy_if(entry.segments, std::back_inserter(segments),
                         [&](const SegmentPtr& segment) { return seen.insert(segment.get()).second; });
  }
  return Response::json(listing(segments, request.has("full")));
}

Response all_segments(Workspace& workspace, const Request& request) {
  std::vector<std::string> datasources;
  for (const auto& [name, value] : request.parameters) {
    if (name == "datasources") datasources.push_back(value);
  }
  Value list = Value::array();
  for (const std::string& name : datasources.empty() ? workspace.catalog().datasources() : datasources) {
    const auto timeline = workspace.catalog().timeline(name);
    for (const SegmentPtr& segment : timeline->segments()) {
      list.push_back(!request.has("includeOvershadowedStatus")
                         ? segment->to_json()
                         : Value::object({{"dataSegment", segment->to_json()},
                                          {"overshadowed", timeline->is_overshadowed(*segment)}}));
    }
  }
  return Response::json(list);
}

void add_metadata_routes(Router& router, Workspace& workspace) {
  const std::string datasource = "/druid/coordinator/v1/metadata/datasources/*";
  router.add("GET", datasource,
             of_datasource(workspace, 404, [](const Segments& segments, const Request&, const Names&) {
               return with_segments(segments);
             }));
  router.add("GET", datasource + "/segments", of_datasource(workspace, 404, list_segments));
  router.add("POST", datasource + "/segments", [&workspace](const Request& request, const Names& names) {
    return visible_segments(workspace, request, names[0]);
  });
  router.add("GET", datasource + "/segments/*", [&workspace](const Request& request, const Names& names) {
    const auto found = workspace.catalog().find(names[0], {names[1]});
    const auto timeline = workspace.catalog().timeline(names[0]);
    const bool is_used =
        std::ranges::find(timeline->segments(), names[1], &SegmentRecord::id) != timeline->segments().end();
    if (found.empty() || (!is_used && request.parameter("includeUnused") != "true")) return Response{.status = 404};
    return Response::json(found.front().to_json());
  });
  router.add("GET", datasource + "/unusedSegments", [&workspace](const Request& request, const Names& names) {
    const Interval interval = request.has("interval") ? interval_in_path(*request.parameter("interval")) : kEternity;
    Value list = Value::array();
    for (const SegmentRecord& segment : workspace.home().unused_segments(names[0])) {
      if (interval.contains(segment.interval))
        list.push_back(Value::object({{"dataSegment", segment.to_json()}, {"used", false}}));
    }
    return Response::json(list);
  });
  router.add("GET", "/druid/coordinator/v1/metadata/segments",
             [&workspace](const Request& request, const Names&) { return all_segments(workspace, request); });
}

}  // namespace

void add_coordinator_routes(Router& router, Services& services) {
  Workspace& workspace = services.workspace;
  for (const char* path : {"/druid/coordinator/v1/datasources", "/druid/coordinator/v1/metadata/datasources"}) {
    router.add("GET", path, [&workspace](const Request& request, const Names&) {
      return Response::json(list_datasources(workspace, request));
    });
  }
  router.add("GET", "/druid/coordinator/v1/loadstatus", [&workspace](const Request& request, const Names&) {
    return Response::json(load_status(workspace.catalog().datasources(), request));
  });
  add_served_routes(router, workspace);
  add_metadata_routes(router, workspace);
  add_marking_routes(router, workspace, "/druid/coordinator/v1/datasources/*");
  add_marking_routes(router, workspace, "/druid/indexer/v1/datasources/*");
}

}  // namespace ovate
