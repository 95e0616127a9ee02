#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ingest/ingest.h"
#include "task/plan.h"

namespace ovate {

/// What the build step hands to the commit step.
struct BuiltSegments {
  /// Durable, by chunk and partition, and with no versions.
  std::vector<SegmentRecord> segments;
  /// Whether other builds, such as failed or repeated ones, may have left files in the same upload.
  bool shares_upload = false;

  /// Puts together what several processes built from one plan, and numbers each chunk's partitions afresh.
  static BuiltSegments join(std::span<const BuiltSegments> builds);
  static BuiltSegments from_json(const JsonReader& json);
  Value to_json() const;
};

/// The second step of a task: turns its input into segments in the plan's upload, with the job's threads. It uses
/// only the workspace's storage, never its catalog, so any process may run it over any share of the rows.
BuiltSegments build_segments(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                             const TaskOptions& options, RowCounts& counts,
                             const std::function<void(const BadRow&)>& on_bad_row, Job& job);

/// Throws Error if rows were read and none is stored, unless the spec's own filter or dropExisting explains that.
void check_stored_something(std::span<const IndexTask> steps, const RowCounts& counts);

}  // namespace ovate
