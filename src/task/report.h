#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "task/task.h"

namespace ovate {

/// What a task has come to so far, beside its counts.
struct TaskProgress {
  /// Null before and after the run.
  const Job* job = nullptr;
  std::optional<TaskOutcome> outcome;
  std::vector<std::string> corrections;
  /// Druid's JSON for the latest bad rows, as many as maxSavedParseExceptions.
  std::deque<Value> saved_bad_rows;
};

/// Druid's task report, and under "ovate":
///
///     taskId, type, dataSource, status, error, seconds, phase, warnings, corrections, rejectsFile
///     rows       {read, stored, rolledUp, filtered, outsideIntervals, rejected, storedWithError}
///     spills     {count, bytes}
///     published  {segments, tombstones, bytes, rows, intervals}, and likewise `replaced` and `killed`
Value task_report(const TaskSpec& spec, const RowCounts& counts, const TaskProgress& progress);

/// {segments, tombstones, bytes, rows, intervals}, where `rows` is null unless every part is whole and has a count.
Value summarize_parts(const std::vector<SegmentPart>& parts);
Value summarize_segments(const std::vector<SegmentRecord>& segments);

}  // namespace ovate
