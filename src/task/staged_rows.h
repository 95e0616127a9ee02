#pragma once

#include <set>
#include <span>

#include "export/output_field.h"
#include "ingest/ingest_spec.h"
#include "task/staged_files.h"

namespace ovate {

struct StagedRows {
  std::int64_t count = 0;
  /// The time chunks that they fall in.
  std::set<Interval> chunks;
};

/// Writes the input as Parquet, on every thread, with its times parsed and its transforms applied. The first files are
/// small, so that a modest table has some for each subtask, and there is always one. Throws Error for a bad row.
StagedRows stage_rows(Input& input, const DataSchema& schema, std::span<const OutputField> columns,
                      std::size_t subtasks, StagedFiles& files, Job& job);

}  // namespace ovate
