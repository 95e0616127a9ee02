#include "task/publish.h"

#include "segment/segment_reader.h"
#include "task/uploads.h"

namespace ovate {
namespace {

bool holds_rows(const SegmentReader& segment, Interval interval) {
  for (std::size_t begin = 0; begin < segment.rows(); begin += kAlignedRows) {
    const Column times = segment.find(kTimeColumn)->read(begin, std::min(segment.rows(), begin + kAlignedRows));
    if (std::ranges::any_of(std::get<LongColumn>(times).values, [&](Instant time) { return interval.contains(time); }))
      return true;
  }
  return false;
}

}  // namespace

CommitRequest commit_request(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                             std::vector<SegmentRecord> segments, const Job& job) {
  const IndexTask& first = steps.front();
  CommitRequest request{.task_id = plan.spec.id,
                        .datasource = plan.spec.datasource,
                        .segments = std::move(segments),
                        .append = first.append,
                        .context = plan.spec.context};
  for (const IndexTask& step : steps) {
    const std::vector<Interval>& intervals = step.schema.granularity.intervals;
    request.intervals.insert(request.intervals.end(), intervals.begin(), intervals.end());
  }
  if (first.drop_existing) request.dropped = request.intervals;
  if (!first.schema.granularity.intervals_are_chunks) request.chunk_granularity = first.schema.granularity.segment;
  if (const auto read = plan.timelines.find(plan.spec.datasource); read != plan.timelines.end())
    request.seen = read->second;
  request.holds_rows = [&workspace, &job](const SegmentPart& part) {
    return part.is_whole() || holds_rows(*workspace.segments().open(*part.segment, job), part.interval);
  };
  return request;
}

Commit commit_segments(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                       BuiltSegments built, Job& job) {
  job.progress.begin("publishing");
  CommitRequest request = commit_request(workspace, plan, steps, std::move(built.segments), job);
  if (!built.shares_upload) request.finished_upload = plan.upload;
  request.before_publish = [&](const Publication& publication) {
    workspace.home().record_publication(publication, workspace.options().cluster);
  };
  // Copied, since Druid's kill task tracks only the files that Druid itself has shared. Kept for further attempts.
  std::map<std::string, Value> copies;
  request.copy_files = [&](const SegmentRecord& segment, Interval chunk) {
    Value& copy = copies[fingerprint(segment)];
    if (copy.is_null()) {
      job.log(text("keeping {}, which was appended meanwhile", segment.id()));
      const DeepStorage storage(plan.deep_storage, workspace.options().store);
      copy = workspace.segments().copy(segment, chunk, *storage.sink(plan.spec.datasource, plan.upload, job), job);
    }
    return copy;
  };
  Commit commit{workspace.catalog().commit(request, job), built.shares_upload};
  if (workspace.has_cluster()) {
    const auto unpublished =
        std::ranges::mismatch(request.segments, commit.publication.added, {}, fingerprint, fingerprint).in1;
    commit.has_strays = commit.has_strays || !copies.empty() || unpublished != request.segments.end();
  }
  return commit;
}

void close_committed_upload(Workspace& workspace, const TaskPlan& plan, const Commit& commit, const Job& job) {
  if (commit.has_strays) {
    close_upload(workspace, plan, commit.publication.added, job);
  } else if (workspace.has_cluster()) {
    close_upload(workspace, plan, std::nullopt, job);
  }
}

Publication undo_task(Workspace& workspace, const std::string& task_id, Job& job) {
  Home& home = workspace.home();
  std::optional<Publication> publication = home.publication(task_id, workspace.options().cluster);
  if (!publication && !home.task(task_id)) refuse("the home {} has no record of a task {}", home.folder(), task_id);
  if (!publication || publication->added.empty()) {
    fail("cannot undo {}: it published nothing to {}", task_id, workspace.has_cluster() ? "this cluster" : "this home");
  }
  workspace.catalog().undo(*publication, job);
  return std::move(*publication);
}

}  // namespace ovate
