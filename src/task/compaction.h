#pragma once

#include <string>
#include <vector>

#include "deep_storage/segment_cache.h"
#include "spec/task_spec.h"
#include "timeline/timeline.h"

namespace ovate {

/// The re-indexings that a compact task stands for. Each chunk keeps its own schema, unless the task sets a segment
/// granularity; chunks with equal schemas share a step. Throws Error if there is nothing to compact.
std::vector<IndexTask> compaction_steps(const CompactTask& task, const std::string& datasource,
                                        const Timeline& timeline, SegmentCache& segments, const Job& job);

}  // namespace ovate
