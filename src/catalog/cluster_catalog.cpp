#include "catalog/cluster_catalog.h"

#include <unordered_set>

#include "catalog/cluster_commit.h"
#include "cluster/lock_holder.h"
#include "cluster/remote_task.h"
#include "cluster/served.h"
#include "storage/uri.h"

namespace ovate {
namespace {

bool is_unavailable(const DruidError& error) { return error.status >= 403 && error.status <= 405; }

/// The POST reads the metadata store, but needs WRITE on the datasource. The GET answers from the latest poll.
std::vector<SegmentRecord> coordinators_segments(DruidClient& druid, const std::string& datasource, const Job& job) {
  const std::string address = druid.address(Service::Coordinator, job);
  const std::string path =
      text("/druid/coordinator/v1/metadata/datasources/{}/segments?full", percent_encode(datasource));
  try {
    return segments_from_json(druid.call(address, {path, intervals_to_json({kEternity})}, job));
  } catch (const DruidError& error) {
    if (!is_unavailable(error)) throw;
  }
  try {
    return segments_from_json(druid.call(address, {path}, job));
  } catch (const DruidError& error) {
    if (error.status != 404) throw;
    return {};
  }
}

/// Those of `segments` whose files are, or are not, among those of `others`.
std::vector<SegmentRecord> sharing_files(std::vector<SegmentRecord> segments, const std::vector<SegmentRecord>& others,
                                         bool shared) {
  std::unordered_set<std::string> files;
  for (const SegmentRecord& other : others) files.insert(fingerprint(other));
  std::erase_if(segments, [&](const SegmentRecord& segment) { return files.contains(fingerprint(segment)) != shared; });
  return segments;
}

std::vector<SegmentRecord> replaced_segments(const Publication& publication) {
  std::unordered_set<std::string> ids;
  std::vector<SegmentRecord> segments;
  for (const SegmentPart& part : publication.replaced) {
    if (ids.insert(part.segment->id()).second) segments.push_back(*part.segment);
  }
  return segments;
}

/// Druid cannot swap in one transaction. In this order queries never see a gap, and an interrupted undo can be run
/// again.
void swap_segments(DruidClient& druid, const std::vector<SegmentRecord>& withdrawn,
                   const std::vector<SegmentRecord>& restored, const std::vector<SegmentRecord>& used, const Job& job) {
  for (const SegmentRecord& segment : sharing_files(restored, used, false)) {
    const std::string path = text("/druid/indexer/v1/datasources/{}/segments/{}", percent_encode(segment.datasource),
                                  percent_encode(segment.id()));
    druid.call(Service::Overlord, {path, Value::object()}, job);
  }
  const Job uninterrupted;
  mark_segments(druid, withdrawn, false, uninterrupted);
  // Until it reads the metadata again, the Coordinator may retire the restored segments as overshadowed.
  constexpr int kAttempts = 5;
  constexpr double kCoordinatorRunSeconds = 2;
  for (int attempt = 0; !restored.empty(); ++attempt) {
    if (attempt == kAttempts)
      fail("the Coordinator keeps marking {} as unused; see its retention rules", restored[0].id());
    mark_segments(druid, restored, true, uninterrupted);
    std::vector<Interval> intervals;
    for (const SegmentRecord& segment : restored) intervals.push_back(segment.interval);
    intervals = condense(intervals);
    nudge_coordinator(druid, restored[0].datasource, intervals[0], uninterrupted);
    uninterrupted.sleep(kCoordinatorRunSeconds);
    const auto used_now = TaskActions(druid, restored[0].datasource).used_segments(intervals, uninterrupted);
    if (sharing_files(restored, used_now, false).empty()) return;
  }
}

Value kill_task(const KillRequest& request) {
  Value task = Value::object(
      {{"type", "kill"}, {"dataSource", request.datasource}, {"interval", format_interval(request.interval)}});
  if (request.versions) task.set("versions", *request.versions);
  if (request.limit) task.set("limit", *request.limit);
  if (request.unused_before) task.set("maxUsedStatusLastUpdatedTime", format_instant(*request.unused_before));
  return task;
}

}  // namespace

std::vector<std::string> ClusterCatalog::datasources() {
  const Value names = druid_.call(Service::Coordinator, {"/druid/coordinator/v1/metadata/datasources"}, Job());
  std::vector<std::string> sorted = JsonReader(names).strings();
  std::ranges::sort(sorted);
  return sorted;
}

std::shared_ptr<const Timeline> ClusterCatalog::timeline(const std::string& datasource) {
  const Job job;
  try {
    return std::make_shared<Timeline>(TaskActions(druid_, datasource).used_segments({kEternity}, job));
  } catch (const DruidError& error) {
    if (!is_unavailable(error)) throw;
    return std::make_shared<Timeline>(coordinators_segments(druid_, datasource, job));
  }
}

std::vector<SegmentRecord> ClusterCatalog::find(const std::string& datasource, const std::vector<std::string>& ids) {
  return TaskActions(druid_, datasource).find(ids, Job());
}

Publication ClusterCatalog::commit(const CommitRequest& request, Job& job) {
  return commit_to_cluster(druid_, request, job);
}

void ClusterCatalog::await_served(const Publication& publication, Job& job) {
  if (!wait_until_served_ || publication.added.empty()) return;
  job.log("published; waiting for the Broker");
  await_broker(druid_, publication.added, {}, job);
}

void ClusterCatalog::undo(const Publication& publication, Job& job) {
  if (publication.added.empty()) return;
  const std::vector<SegmentRecord> restored = replaced_segments(publication);
  LockRequest locks{.datasource = publication.datasource, .owner = "undo_" + publication.task_id};
  for (const SegmentRecord& segment : publication.added) locks.intervals.push_back(segment.interval);
  locks.intervals = condense(locks.intervals);
  locks.actions = restored.size();

  std::vector<SegmentRecord> withdrawn;
  with_lock_holder(druid_, locks, job, [&](const LockHolder& holder) {
    holder.lock(job);
    const std::vector<SegmentRecord> used = holder.actions().used_segments(locks.intervals, job);
    check_undo(publication, Timeline(used), holder.actions().find(ids_of(restored), job));
    holder.check_time_to_spare();
    withdrawn = sharing_files(used, publication.added, true);
    swap_segments(druid_, withdrawn, restored, used, job);
  });
  try {
    if (wait_until_served_) await_broker(druid_, restored, withdrawn, job);
  } catch (const Error& error) {
    job.warn(text("the task is undone, but the Broker may not show that yet: {}", error.what()));
  }
}

std::vector<SegmentRecord> ClusterCatalog::kill(const KillRequest& request, const RemoveFiles& /*remove_files*/,
                                                Job& job) {
  const TaskActions actions(druid_, request.datasource);
  if (request.mark_as_unused) {
    std::vector<SegmentRecord> used = actions.used_segments({request.interval}, job);
    std::erase_if(used, [&](const SegmentRecord& segment) { return !request.interval.contains(segment.interval); });
    mark_segments(druid_, used, false, job);
  }
  const std::vector<SegmentRecord> before = actions.unused_segments(request.interval, job);
  RemoteTask(druid_, RemoteTask::new_id("kill_" + request.datasource)).run(kill_task(request), job);
  return sharing_files(before, actions.find(ids_of(before), job), false);
}

}  // namespace ovate
