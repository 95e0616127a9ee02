#pragma once

#include <cstddef>

#include "task/task.h"

namespace ovate {

/// Runs a task on the first rows of its input, in memory, and stores nothing. A wrong spec or input is an answer, not
/// an exception:
///
///     runs         whether the task would get through the sample
///     error        why not, or null
///     badSpec      whether the fault is the spec's own
///     type, dataSource, warnings
///     sample       {rows, whole, processed, filtered, outsideIntervals, rejected}: `whole` if that was all the input
///     columns      [{name, type}]
///     rows         the first `shown_rows`, as objects, as they would be stored
///     badRows      messages
///     replaces     [{interval, segments, rows}]: the stored data that the sample would hide, or that would be killed
///     mayReplace   likewise, what the rest of the input could hide as well
///     differences  where the sample comes out differently from Druid
Value dry_run(Workspace& workspace, Value document, TaskOptions options, Job& job, std::size_t shown_rows = 5);

}  // namespace ovate
