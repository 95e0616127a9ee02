#pragma once

#include "ingest/ingest.h"
#include "ingest/segment_plan.h"
#include "ingest/staged_columns.h"

namespace ovate {

/// What all segments of a task are built with.
struct BuildContext {
  const TuningConfig& tuning;
  StagedColumns& staged;
  SegmentSink& sink;
  RowCounts& counts;
  Job& job;
};

/// Sorts, rolls up, encodes and pushes the plans, as many at once as `memory_bytes` allows. The records are in the
/// plans' order, with their shard specs. The dictionaries must be sorted.
std::vector<SegmentRecord> build_segments(std::vector<SegmentPlan> plans, std::size_t memory_bytes,
                                          const BuildContext& context);

}  // namespace ovate
