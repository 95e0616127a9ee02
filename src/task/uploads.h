#pragma once

#include <optional>
#include <vector>

#include "task/plan.h"

namespace ovate {

/// Checks the deep storage, gives the plan an upload there, and records it in the home, so that its files can be found
/// if this process dies.
void open_upload(Workspace& workspace, TaskPlan& plan, const std::string& name, Job& job);

/// Drops the record of the plan's upload. With `keep`, it first removes the files of all other segments. What cannot be
/// done is a warning, and is left for the next task; so is whatever a cancelled job cannot do in a moment.
void close_upload(Workspace& workspace, const TaskPlan& plan, const std::optional<std::vector<SegmentRecord>>& keep,
                  const Job& job);

/// Leaves the plan's upload for the next task to settle, as if this process had died.
void abandon_upload(Workspace& workspace, const TaskPlan& plan, const Job& job);

/// Removes what dead tasks left in the home's deep storage. Those of live ones, in any process, stay. Failures are
/// warnings.
void clear_leftovers(Workspace& workspace, const Job& job);

}  // namespace ovate
