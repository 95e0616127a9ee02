#include "cluster/task_actions.h"

#include "storage/uri.h"

namespace ovate {

TaskActions::TaskActions(DruidClient& druid, std::string datasource)
    : TaskActions(druid, Value::object({{"type", "noop"}, {"id", "ovate"}, {"dataSource", std::move(datasource)}})) {}

TaskActions::TaskActions(DruidClient& druid, Value task) : druid_(druid), task_(std::move(task)) {}

Value TaskActions::perform(const Value& action, const Job& job) const {
  const DruidRequest request{"/druid/indexer/v1/action", Value::object({{"task", task_}, {"action", action}})};
  Value reply = druid_.call(Service::Overlord, request, job);
  Value* result = reply.find("result");
  if (result == nullptr) throw DruidError(text("{} answered an action with no result", druid_.url()), 0);
  return std::move(*result);
}

std::vector<SegmentRecord> TaskActions::used_segments(const std::vector<Interval>& intervals, const Job& job) const {
  if (intervals.empty()) return {};
  return segments_from_json(perform(Value::object({{"type", "segmentListUsed"},
                                                   {"dataSource", datasource()},
                                                   {"intervals", intervals_to_json(intervals)},
                                                   {"visibility", "INCLUDING_OVERSHADOWED"}}),
                                    job));
}

std::vector<SegmentRecord> TaskActions::unused_segments(Interval interval, const Job& job) const {
  const Value action = Value::object(
      {{"type", "segmentListUnused"}, {"dataSource", datasource()}, {"interval", format_interval(interval)}});
  return segments_from_json(perform(action, job));
}

std::vector<SegmentRecord> TaskActions::find(const std::vector<std::string>& ids, const Job& job) const {
  if (ids.empty()) return {};
  return segments_from_json(perform(
      Value::object({{"type", "retrieveSegmentsById"}, {"dataSource", datasource()}, {"segmentIds", ids}}), job));
}

std::vector<SegmentRecord> segments_from_json(const Value& list) {
  std::vector<SegmentRecord> segments;
  for (const Value& segment : list.as_array()) segments.push_back(SegmentRecord::from_json(JsonReader(segment)));
  return segments;
}

std::vector<std::string> ids_of(const std::vector<SegmentRecord>& segments) {
  std::vector<std::string> ids;
  ids.reserve(segments.size());
  for (const SegmentRecord& segment : segments) ids.push_back(segment.id());
  return ids;
}

void mark_segments(DruidClient& druid, const std::vector<SegmentRecord>& segments, bool used, const Job& job) {
  if (segments.empty()) return;
  const std::string path = text("/druid/indexer/v1/datasources/{}/{}", percent_encode(segments.front().datasource),
                                used ? "markUsed" : "markUnused");
  druid.call(Service::Overlord, {path, Value::object({{"segmentIds", ids_of(segments)}})}, job);
}

}  // namespace ovate
