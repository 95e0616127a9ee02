#pragma once

#include <memory>
#include <vector>

#include "deep_storage/segment_cache.h"
#include "input/input.h"
#include "input/input_spec.h"
#include "timeline/timeline.h"

namespace ovate {

/// What a druid input source reads of its datasource's timeline. Throws Error for a segment id that is not in use.
std::vector<SegmentPart> parts_to_read(const DruidSource& source, const Timeline& timeline);

/// The stored rows of `parts` that pass `filter`, which may be null. `segments` and `job` must outlive the input.
std::unique_ptr<Input> open_segment_input(std::vector<SegmentPart> parts, std::shared_ptr<const Filter> filter,
                                          FieldSelection fields, SegmentCache& segments, Job& job);

}  // namespace ovate
