#pragma once

#include "base/job.h"
#include "ingest/run_store.h"
#include "ingest/segment_plan.h"
#include "ingest/staged_columns.h"

namespace ovate {

/// Plans hashed or range partitions for all runs of the store, from their staged columns rather than a second read of
/// the input. The runs are rewritten so that each bucket's rows lie together. The dictionaries must be sorted.
std::vector<SegmentPlan> plan_buckets(const PartitionsSpec& spec, RunStore& store, StagedColumns& staged, Job& job);

}  // namespace ovate
