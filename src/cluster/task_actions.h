#pragma once

#include <string>
#include <vector>

#include "cluster/druid_client.h"
#include "timeline/segment_record.h"

namespace ovate {

/// The Overlord's internal API for one datasource. Every action is sent in the name of a task; one that only reads
/// may name a task that was never submitted.
class TaskActions {
 public:
  TaskActions(DruidClient& druid, std::string datasource);
  TaskActions(DruidClient& druid, Value task);

  const Value& task() const { return task_; }
  const std::string& datasource() const { return task_["dataSource"].as_string(); }

  /// The action's result. It is retried, so it must be safe to repeat.
  Value perform(const Value& action, const Job& job) const;
  /// Those that overlap the intervals, overshadowed or not, as the metadata store has them now.
  std::vector<SegmentRecord> used_segments(const std::vector<Interval>& intervals, const Job& job) const;
  /// Those that lie within the interval.
  std::vector<SegmentRecord> unused_segments(Interval interval, const Job& job) const;
  /// Those that exist, used or not.
  std::vector<SegmentRecord> find(const std::vector<std::string>& ids, const Job& job) const;

 private:
  DruidClient& druid_;
  Value task_;
};

std::vector<SegmentRecord> segments_from_json(const Value& list);
std::vector<std::string> ids_of(const std::vector<SegmentRecord>& segments);

/// In one transaction. Of segments to be used, Druid passes over those that would be overshadowed.
void mark_segments(DruidClient& druid, const std::vector<SegmentRecord>& segments, bool used, const Job& job);

}  // namespace ovate
