#include "task/report.h"

#include <unordered_set>

#include "ingest/ingest.h"
#include "spec/task_spec.h"

namespace ovate {
namespace {

class Summary {
 public:
  void add(const SegmentRecord& segment, Interval interval) {
    intervals_.push_back(interval);
    if (segment.is_tombstone()) {
      ++tombstones_;
      return;
    }
    knows_rows_ = knows_rows_ && segment.rows && interval == segment.interval;
    if (interval != segment.interval && !seen_in_part_.insert(segment.id()).second) return;
    ++segments_;
    bytes_ += segment.bytes;
    rows_ += segment.rows.value_or(0);
  }

  Value to_json() const {
    Value intervals = intervals_to_json(condense(intervals_));
    return Value::object({{"segments", segments_},
                          {"tombstones", tombstones_},
                          {"bytes", bytes_},
                          {"rows", knows_rows_ ? Value(rows_) : Value()},
                          {"intervals", std::move(intervals)}});
  }

 private:
  std::int64_t segments_ = 0;
  std::int64_t tombstones_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t rows_ = 0;
  bool knows_rows_ = true;
  std::vector<Interval> intervals_;
  std::unordered_set<std::string> seen_in_part_;
};

Value druid_row_stats(const RowCounts& counts) {
  return Value::object({{"processed", counts.processed.load()},
                        {"processedBytes", counts.input_bytes.load()},
                        {"processedWithError", counts.processed_with_error.load()},
                        {"thrownAway", counts.filtered + counts.outside_intervals},
                        {"unparseable", counts.unparseable.load()}});
}

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Value druid_payload(const RowCounts& counts, const TaskProgress& progress) {
  const std::optional<TaskOutcome>& outcome = progress.outcome;
  const bool succeeded = outcome && outcome->succeeded();
  Value stats =
      Value::object({{"determinePartitions", druid_row_stats({})}, {"buildSegments", druid_row_stats(counts)}});
  // Druid's parallel task and its live reports put the same figures under "totals", and clients read either.
  stats.set("totals", stats);
  Value saved = Value::Array(progress.saved_bad_rows.begin(), progress.saved_bad_rows.end());
  return Value::object({{"ingestionState", succeeded                            ? "COMPLETED"
                                           : outcome || progress.job != nullptr ? "BUILD_SEGMENTS"
                                                                                : "NOT_STARTED"},
                        {"unparseableEvents",
                         Value::object({{"determinePartitions", Value::array()}, {"buildSegments", std::move(saved)}})},
                        {"rowStats", std::move(stats)},
                        {"errorMsg", outcome ? text_or_null(outcome->error) : Value()},
                        {"segmentAvailabilityConfirmed", succeeded && outcome->is_served},
                        {"segmentsPublished", outcome ? outcome->publication.added.size() : 0}});
}

Value row_account(const RowCounts& counts, bool is_final) {
  const std::int64_t kept = counts.kept();
  return Value::object({{"read", kept + counts.filtered + counts.outside_intervals + counts.unparseable},
                        {"stored", counts.stored.load()},
                        {"rolledUp", is_final ? kept - counts.stored : 0},
                        {"filtered", counts.filtered.load()},
                        {"outsideIntervals", counts.outside_intervals.load()},
                        {"rejected", counts.unparseable.load()},
                        {"storedWithError", counts.processed_with_error.load()}});
}

Value own_section(const TaskSpec& spec, const RowCounts& counts, const TaskProgress& progress) {
  const std::optional<TaskOutcome>& outcome = progress.outcome;
  Value section = Value::object(
      {{"taskId", spec.id},
       {"type", spec.type},
       {"dataSource", spec.datasource},
       {"status", status_code(outcome ? outcome->state() : TaskRecord::State::Running)},
       {"rows", row_account(counts, outcome && outcome->succeeded())},
       {"spills", Value::object({{"count", counts.spills.load()}, {"bytes", counts.spilled_bytes.load()}})},
       {"warnings", spec.warnings},
       {"corrections", progress.job != nullptr ? progress.job->corrections() : progress.corrections}});
  if (!outcome) {
    section.set("phase", progress.job != nullptr ? progress.job->progress.phase.load() : "waiting");
    return section;
  }
  section.set("error", text_or_null(outcome->error));
  section.set("seconds", outcome->seconds);
  section.set("published", summarize_segments(outcome->publication.added));
  section.set("replaced", summarize_parts(outcome->publication.replaced));
  section.set("killed", summarize_segments(outcome->killed));
  section.set("rejectsFile", text_or_null(outcome->rejects_file));
  return section;
}

}  // namespace

Value summarize_parts(const std::vector<SegmentPart>& parts) {
  Summary summary;
  for (const SegmentPart& part : parts) summary.add(*part.segment, part.interval);
  return summary.to_json();
}

Value summarize_segments(const std::vector<SegmentRecord>& segments) {
  Summary summary;
  for (const SegmentRecord& segment : segments) summary.add(segment, segment.interval);
  return summary.to_json();
}

Value task_report(const TaskSpec& spec, const RowCounts& counts, const TaskProgress& progress) {
  Value report;
  const auto add = [&](const char* type, Value payload) {
    report.set(type, Value::object({{"type", type}, {"taskId", spec.id}, {"payload", std::move(payload)}}));
  };
  if (!std::holds_alternative<KillRequest>(spec.body)) {
    add("ingestionStatsAndErrors", druid_payload(counts, progress));
  } else if (progress.outcome) {
    add("killUnusedSegments", Value::object({{"numSegmentsKilled", progress.outcome->killed.size()}}));
  }
  add("taskContext", without_secrets(spec.context));
  report.set("ovate", own_section(spec, counts, progress));
  return report;
}

}  // namespace ovate
