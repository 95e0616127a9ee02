#pragma once

#include <span>
#include <string>

#include "task/build.h"

namespace ovate {

/// What a task asks the catalog to do with its segments. `workspace` and `job` must outlive it.
CommitRequest commit_request(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                             std::vector<SegmentRecord> segments, const Job& job);

struct Commit {
  Publication publication;
  /// Whether the upload may hold files that were not published.
  bool has_strays = false;
};

/// The last step of a task: publishes all of its segments or none.
Commit commit_segments(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                       BuiltSegments built, Job& job);

/// Call it as late as possible: only while an upload is open can the next task tell that it is a retry.
void close_committed_upload(Workspace& workspace, const TaskPlan& plan, const Commit& commit, const Job& job);

/// Brings back what a task replaced, and withdraws what it added. Throws Error if later data would be lost.
Publication undo_task(Workspace& workspace, const std::string& task_id, Job& job);

}  // namespace ovate
