#include "task/verify.h"

#include "base/parallel.h"
#include "storage/local_folders.h"

namespace ovate {
namespace {

std::vector<SegmentRecord> stored_segments(Workspace& workspace, const std::string& datasource) {
  std::vector<SegmentRecord> segments;
  if (!workspace.has_cluster()) segments = workspace.home().unused_segments(datasource);
  const std::shared_ptr<const Timeline> timeline = workspace.catalog().timeline(datasource);
  for (const SegmentPtr& segment : timeline->segments()) segments.push_back(*segment);
  return segments;
}

std::string problem_with(const SegmentRecord& segment, Workspace& workspace, const Job& job) {
  try {
    workspace.segments().verify(segment, job);
    return "";
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    const bool was_killed_meanwhile = workspace.catalog().find(segment.datasource, {segment.id()}).empty();
    return was_killed_meanwhile ? "" : error.what();
  }
}

}  // namespace

Verification verify_stored(Workspace& workspace, const std::optional<std::string>& datasource, Job& job) {
  const std::string& home = workspace.home().folder();
  if (!workspace.has_cluster() && list_folder(home).empty()) refuse("there is no home at {}", home);
  Verification result;
  for (const std::string& complaint : workspace.home().check_integrity()) {
    result.problems.push_back(text("the catalog in {} is damaged: {}", home, complaint));
  }
  std::vector<SegmentRecord> segments;
  if (datasource) {
    segments = stored_segments(workspace, *datasource);
    if (segments.empty()) refuse("there is no datasource {}", *datasource);
  } else {
    for (const auto& name :
         workspace.has_cluster() ? workspace.catalog().datasources() : workspace.home().all_datasources()) {
      std::ranges::move(stored_segments(workspace, name), std::back_inserter(segments));
    }
  }
  std::erase_if(segments, [](const SegmentRecord& segment) { return segment.is_tombstone(); });
  result.segments = std::ssize(segments);
  for (const SegmentRecord& segment : segments) result.bytes += segment.bytes;

  job.progress.begin("verifying", result.bytes);
  std::vector<std::string> problems(segments.size());
  with_threads(job.resources.threads, [&] {
    parallel_for(segments.size(), [&](std::size_t i) {
      problems[i] = problem_with(segments[i], workspace, job);
      job.progress.done += segments[i].bytes;
    });
  });
  std::ranges::remove_copy(problems, std::back_inserter(result.problems), "");
  return result;
}

}  // namespace ovate
