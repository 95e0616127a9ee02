#include "task/build.h"

#include <tuple>

#include "base/parallel.h"
#include "base/strings.h"
#include "ingest/ingestion.h"
#include "ingest/segment_output.h"

namespace ovate {
namespace {

/// Orders a chunk's segments by bucket or by range, as one build would have.
bool comes_before(const SegmentRecord& left, const SegmentRecord& right) {
  if (left.interval != right.interval || !left.shard.start || !right.shard.start) {
    return std::tuple(left.interval, left.shard.bucket, left.shard.start.has_value()) <
           std::tuple(right.interval, right.shard.bucket, right.shard.start.has_value());
  }
  return std::ranges::lexicographical_compare(
      *left.shard.start, *right.shard.start, [](const auto& one, const auto& other) {
        return one && other ? compare_as_java(*one, *other) < 0 : other.has_value();
      });
}

}  // namespace

BuiltSegments BuiltSegments::join(std::span<const BuiltSegments> builds) {
  std::vector<SegmentRecord> all;
  for (const BuiltSegments& build : builds) all.insert(all.end(), build.segments.begin(), build.segments.end());
  std::ranges::stable_sort(all, comes_before);
  number_partitions(all);
  return {std::move(all), true};
}

BuiltSegments BuiltSegments::from_json(const JsonReader& json) {
  BuiltSegments built{.shares_upload = true};
  for (const JsonReader& segment : json.items()) built.segments.push_back(SegmentRecord::from_json(segment));
  return built;
}

Value BuiltSegments::to_json() const {
  Value json = Value::array();
  for (const SegmentRecord& segment : segments) json.push_back(segment.to_json(true));
  return json;
}

BuiltSegments build_segments(Workspace& workspace, const TaskPlan& plan, std::span<const IndexTask> steps,
                             const TaskOptions& options, RowCounts& counts,
                             const std::function<void(const BadRow&)>& on_bad_row, Job& job) {
  BuiltSegments built;
  const std::unique_ptr<SegmentSink> sink =
      DeepStorage(plan.deep_storage, workspace.options().store).sink(plan.spec.datasource, plan.upload, job);
  with_threads(job.resources.threads, [&] {
    for (const IndexTask& step : steps) {
      const std::unique_ptr<Input> input = open_step_input(step, plan, options, workspace.segments(), job);
      for (SegmentRecord& segment :
           ingest({step.schema, step.tuning, plan.existing_chunks, on_bad_row}, *input, *sink, counts, job)) {
        built.segments.push_back(std::move(segment));
      }
    }
  });
  job.progress.begin("storing");
  // While the last files are on their way.
  release_free_memory();
  within_push_timeout(steps.front().tuning, job, [&] { sink->flush(); });
  std::ranges::stable_sort(built.segments, {}, &SegmentRecord::interval);
  return built;
}

void check_stored_something(std::span<const IndexTask> steps, const RowCounts& counts) {
  const std::int64_t outside = counts.outside_intervals;
  const std::int64_t unparseable = counts.unparseable;
  if (counts.stored > 0 || counts.filtered > 0) return;
  if (outside > 0 && !steps.front().drop_existing) {
    std::vector<std::string> intervals;
    for (const Interval interval : condense(steps.front().schema.granularity.intervals))
      intervals.push_back(format_interval(interval));
    fail("the task would store none of its rows: {} of {} lie outside its intervals, {}", outside,
         outside + unparseable, join(intervals, ", "));
  }
  if (outside == 0 && unparseable > 0)
    fail("the task would store none of its rows: all {} are unparseable", unparseable);
}

}  // namespace ovate
