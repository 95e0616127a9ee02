#pragma once

#include <functional>
#include <memory>

#include "base/job.h"
#include "deep_storage/segment_sink.h"
#include "ingest/ingest_spec.h"

namespace ovate {

/// Starts a segment in the sink, by way of the spec's segmentWriteOutMediumFactory and under its pushTimeout.
std::unique_ptr<SegmentUpload> begin_segment(SegmentSink& sink, Interval chunk, const TuningConfig& tuning, Job& job);

/// Runs `push`. If that outlasts the spec's pushTimeout, cancels the job and throws.
void within_push_timeout(const TuningConfig& tuning, Job& job, const std::function<void()>& push);

}  // namespace ovate
