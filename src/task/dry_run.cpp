#include "task/dry_run.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/parallel.h"
#include "task/dry_run_sample.h"
#include "task/publish.h"
#include "task/report.h"

namespace ovate {
namespace {

constexpr std::size_t kSampleRows = 10'000;
constexpr std::size_t kShownBadRows = 5;

/// One entry for each stretch of adjoining parts.
Value describe_stretches(std::vector<SegmentPart> parts) {
  std::erase_if(parts, [](const SegmentPart& part) { return part.segment->is_tombstone(); });
  std::ranges::stable_sort(parts, {}, &SegmentPart::interval);
  Value::Array stretches;
  for (auto first = parts.begin(), last = first; first != parts.end(); first = last) {
    Interval stretch = first->interval;
    for (; last != parts.end() && last->interval.start <= stretch.end; ++last)
      stretch.end = std::max(stretch.end, last->interval.end);
    const Value summary = summarize_parts({first, last});
    stretches.push_back(Value::object(
        {{"interval", format_interval(stretch)}, {"segments", summary["segments"]}, {"rows", summary["rows"]}}));
  }
  return stretches;
}

class DryRun {
 public:
  DryRun(Workspace& workspace, Value document, const TaskOptions& options, Job& job, Value& outcome)
      : workspace_(workspace),
        options_(options),
        job_(job),
        outcome_(outcome),
        plan_(std::move(document), options),
        sink_(plan_.spec.datasource) {
    outcome_.set("type", plan_.spec.type);
    outcome_.set("dataSource", plan_.spec.datasource);
    outcome_.set("warnings", plan_.spec.warnings);
  }

  void run(std::size_t shown_rows) {
    if (const auto* kill = std::get_if<KillRequest>(&plan_.spec.body)) return show_killed(*kill);
    plan_.consult(workspace_.catalog());
    steps_ = index_steps(plan_, workspace_.segments(), job_);
    for (const IndexTask& step : steps_) ingest_sample(step);
    show_counts();
    show_rows(shown_rows);
    check_bad_rows();
    check_stored();
    show_replaced();
  }

 private:
  void add(std::string_view list, Value item) { outcome_.find(list)->push_back(std::move(item)); }

  /// Goes on past bad rows, whatever the spec allows, so that the good ones can be shown too.
  void ingest_sample(const IndexTask& step) {
    TuningConfig tuning = step.tuning;
    tuning.max_parse_exceptions = kUnlimited;
    tuning.max_rows_in_memory = tuning.max_bytes_in_memory = std::nullopt;
    const auto on_bad_row = [&](const BadRow& row) {
      if (++bad_rows_ <= static_cast<std::int64_t>(kShownBadRows)) add("badRows", row.message());
    };
    SampleInput sample(open_step_input(step, plan_, options_, workspace_.segments(), job_), kSampleRows);
    for (SegmentRecord& segment :
         ingest({step.schema, tuning, plan_.existing_chunks, on_bad_row}, sample, sink_, counts_, job_)) {
      segments_.push_back(std::move(segment));
    }
    is_whole_ = is_whole_ && sample.is_whole();
  }

  void show_counts() {
    const std::int64_t processed = counts_.kept();
    outcome_.set(
        "sample",
        Value::object({{"rows", processed + counts_.filtered + counts_.outside_intervals + counts_.unparseable},
                       {"whole", is_whole_},
                       {"processed", processed},
                       {"filtered", counts_.filtered.load()},
                       {"outsideIntervals", counts_.outside_intervals.load()},
                       {"rejected", counts_.unparseable.load()}}));
  }

  void show_rows(std::size_t wanted) {
    std::unordered_set<std::string> shown_columns;
    for (const SegmentRecord& record : segments_) {
      const SegmentReader segment = sink_.open(record);
      Value::Array rows(std::min(wanted, segment.rows()));
      for (const ColumnInfo& column : segment.columns()) {
        if (shown_columns.insert(column.name).second)
          add("columns", Value::object({{"name", column.name}, {"type", column.type.signature()}}));
        if (rows.empty()) continue;
        const Column values = segment.find(column.name)->read(0, rows.size());
        for (std::size_t row = 0; row < rows.size(); ++row) {
          const Value value = value_at(values, row);
          rows[row].set(column.name, column.name == kTimeColumn ? Value(format_instant(value.as_long())) : value);
        }
      }
      wanted -= rows.size();
      for (Value& row : rows) add("rows", std::move(row));
    }
  }

  void check_bad_rows() {
    const std::optional<std::int64_t> allowed = steps_.front().tuning.max_parse_exceptions;
    if (bad_rows_ <= allowed.value_or(0)) return;
    if (!allowed)
      add("differences", "fails on bad rows, which Druid skips or stores with nulls unless the spec sets a limit");
    fail("{} of the rows tried {} bad, and maxParseExceptions or --max-parse-exceptions allows {}. The first: {}",
         bad_rows_, bad_rows_ == 1 ? "is" : "are", allowed.value_or(0),
         outcome_["badRows"].as_array().front().as_string());
  }

  void check_stored() {
    try {
      check_stored_something(steps_, counts_);
    } catch (const Error&) {
      if (!is_whole_) return add("warnings", "none of the sample's rows would be stored");
      add("differences", "fails where it would store none of its rows, and Druid reports success");
      throw;
    }
  }

  void show_replaced() {
    const std::shared_ptr<const Timeline> stored = workspace_.catalog().timeline(plan_.spec.datasource);
    const CommitRequest request = commit_request(workspace_, plan_, steps_, segments_, job_);
    const Publication publication = resolve_commit(request, *stored, format_instant(kLastVersion));
    outcome_.set("replaces", describe_stretches(publication.replaced));
    if (is_whole_ || request.append) return;
    std::vector<Interval> replaced;
    for (const SegmentPart& part : publication.replaced) replaced.push_back(part.interval);
    replaced = condense(std::move(replaced));
    std::vector<Interval> in_reach;
    for (const Interval interval : request.intervals.empty() ? std::vector{kEternity} : request.intervals)
      std::ranges::copy(outside(interval, replaced), std::back_inserter(in_reach));
    outcome_.set("mayReplace", describe_stretches(stored->visible_parts(std::move(in_reach))));
  }

  void show_killed(const KillRequest& request) {
    if (workspace_.has_cluster())
      return add("warnings", "which segments it removes is decided by the cluster when it runs");
    std::vector<SegmentPart> parts;
    for (SegmentRecord& segment : workspace_.home().would_kill(request)) {
      const Interval chunk = segment.interval;
      parts.push_back({std::make_shared<const SegmentRecord>(std::move(segment)), chunk});
    }
    outcome_.set("replaces", describe_stretches(std::move(parts)));
  }

  /// The end of the year 9999, which is above every real version.
  static constexpr Instant kLastVersion = 253'402'300'799'999;

  Workspace& workspace_;
  const TaskOptions& options_;
  Job& job_;
  Value& outcome_;
  TaskPlan plan_;
  std::vector<IndexTask> steps_;
  MemorySink sink_;
  std::vector<SegmentRecord> segments_;
  RowCounts counts_;
  std::int64_t bad_rows_ = 0;
  bool is_whole_ = true;
};

}  // namespace

Value dry_run(Workspace& workspace, Value document, TaskOptions options, Job& job, std::size_t shown_rows) {
  Value outcome = Value::object({{"runs", true},
                                 {"error", nullptr},
                                 {"badSpec", false},
                                 {"type", nullptr},
                                 {"dataSource", nullptr},
                                 {"sample", nullptr}});
  for (const char* list : {"warnings", "columns", "rows", "badRows", "replaces", "mayReplace", "differences"})
    outcome.set(list, Value::array());
  try {
    // One thread, so that the sample is the first rows, and the same each time.
    with_threads(1, [&] { DryRun(workspace, std::move(document), options, job, outcome).run(shown_rows); });
  } catch (const Error& error) {
    outcome.set("runs", false);
    outcome.set("error", error.what());
    outcome.set("badSpec", dynamic_cast<const BadRequest*>(&error) != nullptr);
  }
  for (std::string& correction : job.corrections()) outcome.find("differences")->push_back(std::move(correction));
  return outcome;
}

}  // namespace ovate
