#include "cluster/served.h"

#include <algorithm>

#include "cluster/remote_task.h"
#include "cluster/task_actions.h"
#include "storage/uri.h"

namespace ovate {
namespace {

constexpr std::int64_t kPatienceMillis = 900'000;
constexpr std::int64_t kRecheckMillis = 10'000;

/// `parts` ascend, and two of them have the same interval or disjoint ones.
template <class Test>
bool any_part_of(const SegmentRecord& segment, const std::vector<ServedPart>& parts, Test test) {
  const auto is_earlier = [&](const ServedPart& part) { return part.interval.end <= segment.interval.start; };
  for (auto part = std::ranges::partition_point(parts, is_earlier);
       part != parts.end() && part->interval.overlaps(segment.interval); ++part) {
    if (test(*part)) return true;
  }
  return false;
}

bool is_listed(const SegmentRecord& segment, const std::vector<ServedPart>& parts) {
  return any_part_of(segment, parts, [&](const ServedPart& part) {
    return part.version == segment.version && part.partition == segment.shard.partition;
  });
}

bool is_superseded(const SegmentRecord& segment, const std::vector<ServedPart>& parts) {
  Instant hidden_until = segment.interval.start;
  return any_part_of(segment, parts, [&](const ServedPart& part) {
    if (part.version > segment.version && part.interval.start <= hidden_until) hidden_until = part.interval.end;
    return hidden_until >= segment.interval.end;
  });
}

/// The Broker lists no tombstone that is alone in its chunk, so one is served once the rows below it are gone.
bool is_served(const SegmentRecord& segment, const std::vector<ServedPart>& parts) {
  if (!segment.is_tombstone()) return is_listed(segment, parts) || is_superseded(segment, parts);
  return !any_part_of(segment, parts, [&](const ServedPart& part) { return part.version < segment.version; });
}

void check_still_used(DruidClient& druid, const SegmentRecord& segment, const Job& job) {
  const auto used = TaskActions(druid, segment.datasource).used_segments({segment.interval}, job);
  if (std::ranges::any_of(used, [&](const SegmentRecord& other) { return other.version >= segment.version; })) return;
  fail("{} has been marked as unused; see whether a retention rule drops its dates", segment.id());
}

}  // namespace

/// Asking for the load status makes the Coordinator read the metadata store now, not at its next poll.
void nudge_coordinator(DruidClient& druid, const std::string& datasource, Interval interval, const Job& job) {
  const std::string path = text("/druid/coordinator/v1/datasources/{}/loadstatus?forceMetadataRefresh=true&interval={}",
                                percent_encode(datasource), percent_encode(format_interval(interval)));
  try {
    druid.call(Service::Coordinator, {.path = path, .repeatable = false}, job);
  } catch (const Error&) {
    job.check_cancelled();
  }
}

std::vector<ServedPart> served_parts(DruidClient& druid, const std::string& datasource, Interval interval,
                                     const Job& job) {
  const std::string path = text("/druid/v2/datasources/{}/candidates?numCandidates=1&intervals={}",
                                percent_encode(datasource), percent_encode(format_interval(interval)));
  const Value candidates = druid.call(Service::Broker, {path}, job);
  std::vector<ServedPart> parts;
  for (const JsonReader& part : JsonReader(candidates).items()) {
    parts.push_back(
        {parse_interval(part["interval"].as_string()), part["version"].as_string(), part["partitionNumber"].as_long()});
  }
  std::ranges::stable_sort(parts, {}, &ServedPart::interval);
  return parts;
}

void await_broker(DruidClient& druid, std::vector<SegmentRecord> present, std::vector<SegmentRecord> absent, Job& job) {
  if (present.empty() && absent.empty()) return;
  job.progress.begin("waiting for the Broker", present.size() + absent.size());
  const SegmentRecord first = present.empty() ? absent.front() : present.front();
  Interval hull = first.interval;
  for (const auto* segments : {&present, &absent}) {
    for (const SegmentRecord& segment : *segments) {
      hull = hull.hull(segment.interval);
    }
  }
  nudge_coordinator(druid, first.datasource, hull, job);
  const Instant start = now();
  for (Instant checked = start;; job.sleep(poll_pause_seconds(start, 2))) {
    const auto parts = served_parts(druid, first.datasource, hull, job);
    std::erase_if(present, [&](const auto& segment) { return is_served(segment, parts); });
    std::erase_if(absent, [&](const auto& segment) { return !is_listed(segment, parts); });
    job.progress.done = job.progress.total - present.size() - absent.size();
    if (present.empty() && absent.empty()) return;
    if (now() - start > kPatienceMillis) {
      fail("{} segments are still to be loaded or dropped after {} minutes; see the Historicals' logs and free space",
           present.size() + absent.size(), kPatienceMillis / 60'000);
    }
    if (!present.empty() && now() - checked > kRecheckMillis) {
      check_still_used(druid, present.front(), job);
      checked = now();
    }
  }
}

}  // namespace ovate
