#pragma once

#include <cstddef>
#include <string>

#include "task/task.h"

namespace ovate {

/// Reads a sample of a task's input, and stores nothing. A wrong spec or input is an answer, not an exception:
///
///     runs         whether the task would get through the sample
///     error        why not, or null
///     badSpec      whether the fault is the spec's own
///     type, dataSource, warnings
///     sample       {rows, whole, processed, filtered, outsideIntervals, rejected}: `whole` if that was all the input
///     columns      [{name, type}]
///     rows         the first `shown_rows`, as objects, as they would be stored
///     badRows      messages
///     replaces     [{interval, segments, rows}]: the stored data that would be hidden, or killed
///     differences  where the sample comes out differently from Druid
Value dry_run(Workspace& workspace, Value document, TaskOptions options, Job& job, std::size_t shown_rows = 5);

/// The same, for a person to read.
std::string describe_dry_run(const Value& outcome);

}  // namespace ovate
