#pragma once

#include <span>
#include <string>

#include "task/build.h"

namespace ovate {

/// What a task asks the catalog to do with its segments. `workspace` and `job` must outlive it.
CommitRequest commit_request(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                             std::vector<SegmentRecord> segments, const Job& job);

/// The last step of a task: publishes all of its segments or none, and closes its upload.
Publication commit_segments(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                            BuiltSegments built, Job& job);

/// Brings back what a task replaced, and withdraws what it added. Throws Error if later data would be lost.
Publication undo_task(Workspace& workspace, const std::string& task_id, Job& job);

}  // namespace ovate
