#include "task/staged_load.h"

#include <unordered_set>

#include "base/json.h"
#include "base/parallel.h"
#include "catalog/cluster_catalog.h"
#include "cluster/remote_task.h"
#include "cluster/served.h"
#include "cluster/task_actions.h"
#include "input/binary/arrow_stream_input.h"
#include "input/open_input.h"
#include "spec/task_spec.h"
#include "task/load.h"
#include "task/staged_rows.h"

namespace ovate {
namespace {

constexpr std::string_view kTimeOfTimelessRows = "2000-01-01T00:00:00.000Z";

Value& schema_of(Value& spec) { return *spec.find("spec")->find("dataSchema"); }

/// Druid's Parquet reader misreads nanosecond times, some decimals and unsigned numbers. So only longs, floats, strings
/// and lists of them are staged: times as milliseconds, and anything nested as JSON text that a transform parses.
Value schema_for_druid(Value schema, std::span<const OutputField> columns) {
  schema.set("timestampSpec", Value::object({{"column", kTimeColumn}, {"format", "millis"}}));
  Value& transforms = schema.set("transformSpec", Value::object()).set("transforms", Value::array());
  for (const OutputField& column : columns) {
    if (column.type.kind != ColumnType::Kind::Json) continue;
    const std::string expression = text("parse_json({})", to_json(column.name));
    transforms.push_back(Value::object({{"type", "expression"}, {"name", column.name}, {"expression", expression}}));
  }
  return schema;
}

/// Druid visits every chunk of a task's intervals, so one of finite chunks cannot cover a segment of all time.
bool is_beyond_reach(const SegmentRecord& segment, const Granularity& granularity) {
  return segment.interval == kEternity && !granularity.is_all();
}

class StagedRun {
 public:
  StagedRun(DruidClient& druid, const StagedLoad& load, const IndexTask& task, Job& job)
      : druid_(druid),
        load_(load),
        task_(task),
        granularity_(task.schema.granularity.segment),
        job_(job),
        remote_(druid, RemoteTask::new_id(task.schema.datasource)),
        files_(load.staging, remote_.id()) {}

  StagedOutcome run(const Value& schema, std::vector<OutputField> columns, Input& input) {
    if (std::ranges::count(columns, kTimeColumn, &OutputField::name) > 0) {
      refuse("the column {} can only be loaded as the time column", kTimeColumn);
    }
    columns.insert(columns.begin(), {std::string(kTimeColumn), {ColumnType::Kind::Long}});
    druid_.address(Service::Overlord, job_);
    StagedOutcome outcome;
    bool may_be_running = false;
    try {
      const StagedRows rows = stage_rows(input, task_.schema, columns, load_.max_concurrent_subtasks, files_, job_);
      outcome.rows = rows.count;
      list_stored();
      const std::vector<Interval> intervals = intervals_to_write(rows);
      if (!intervals.empty()) {
        job_.progress.begin("waiting for Druid");
        may_be_running = true;
        remote_.run(spec_for_druid(schema_for_druid(schema, columns), intervals), job_);
        outcome.task_id = remote_.id();
      }
    } catch (const TaskFailed& failure) {
      files_.remove(job_);
      throw Error(files_.without_keys(failure.what()));
    } catch (const Cancelled&) {
      files_.remove(job_);
      throw;
    } catch (const std::exception& failure) {
      if (!may_be_running) {
        files_.remove(job_);
        throw;
      }
      fail("lost sight of Druid's task {}, which may still load the rows: {}. Its files stay in {}", remote_.id(),
           files_.without_keys(failure.what()), files_.folder());
    }
    files_.remove(job_);
    finish(outcome);
    return outcome;
  }

 private:
  std::shared_ptr<const Timeline> timeline() const {
    return ClusterCatalog(druid_, false).timeline(task_.schema.datasource);
  }

  void list_stored() {
    const bool is_needed = !task_.append && !granularity_.is_all();
    try {
      if (is_needed || load_.wait_until_served) stored_ = timeline();
    } catch (const Error& error) {
      if (is_needed) fail("replacing needs the list of the stored segments: {}", error.what());
      job_.log(text("will not wait for the Broker: {}", error.what()));
    }
    job_.check_cancelled();
  }

  std::vector<Interval> intervals_to_write(const StagedRows& rows) const {
    std::vector<Interval> intervals(rows.chunks.begin(), rows.chunks.end());
    if (task_.append) return intervals;
    if (granularity_.is_all()) return {kEternity};
    for (const SegmentPart& part : stored_->visible_parts()) {
      if (is_beyond_reach(*part.segment, granularity_)) continue;
      intervals.push_back(granularity_.widen(part.interval));
    }
    return condense(std::move(intervals));
  }

  Value spec_for_druid(Value schema, const std::vector<Interval>& intervals) const {
    if (!task_.append) schema.find("granularitySpec")->set("intervals", intervals_to_json(intervals));
    const Value io = Value::object({{"type", "index_parallel"},
                                    {"inputSource", files_.input_source()},
                                    {"inputFormat", Value::object({{"type", "parquet"}})},
                                    {"appendToExisting", task_.append},
                                    {"dropExisting", !task_.append}});
    // Left to itself, Druid gives the first gigabyte to one subtask.
    constexpr std::uint64_t kMaxSplitBytes = 1 << 30;
    const std::uint64_t split_bytes = std::min(files_.bytes / load_.max_concurrent_subtasks + 1, kMaxSplitBytes);
    const Value tuning = Value::object(
        {{"type", "index_parallel"},
         {"partitionsSpec", Value::object({{"type", "dynamic"}, {"maxRowsPerSegment", load_.max_rows_per_segment}})},
         {"maxRowsInMemory", load_.max_rows_in_memory},
         {"maxNumConcurrentSubTasks", load_.max_concurrent_subtasks},
         {"splitHintSpec", Value::object({{"type", "maxSize"}, {"maxSplitSize", split_bytes}})},
         {"maxParseExceptions", 0},
         {"maxSavedParseExceptions", 5}});
    return Value::object(
        {{"type", "index_parallel"},
         {"spec", Value::object({{"dataSchema", std::move(schema)}, {"ioConfig", io}, {"tuningConfig", tuning}})}});
  }

  void finish(StagedOutcome& outcome) const {
    const Job uninterrupted;
    std::vector<SegmentRecord> withdrawn;
    if (!task_.append && stored_) {
      for (const SegmentPtr& segment : stored_->segments()) {
        if (is_beyond_reach(*segment, granularity_)) withdrawn.push_back(*segment);
      }
    }
    if (!outcome.task_id.empty()) {
      outcome.report = remote_.report(uninterrupted);
      check_row_count(outcome);
    }
    mark_segments(druid_, withdrawn, false, uninterrupted);
    try {
      if (stored_ && load_.wait_until_served) await_broker(druid_, new_segments(), withdrawn, job_);
    } catch (const Error& error) {
      job_.warn(text("the rows are published, but may not be served yet: {}", error.what()));
    }
  }

  void check_row_count(const StagedOutcome& outcome) const {
    const Value& stats = outcome.report["ingestionStatsAndErrors"]["payload"]["rowStats"];
    const Value& processed = (stats["totals"].is_null() ? stats : stats["totals"])["buildSegments"]["processed"];
    if (!processed.is_number()) {
      job_.warn(text("Druid has no report of its task {}, so the row count is not checked", outcome.task_id));
    } else if (processed.as_double() != static_cast<double>(outcome.rows)) {
      fail("Druid's task {} succeeded, but it counts {} rows where {} were staged. What it read is published",
           outcome.task_id, to_json(processed), outcome.rows);
    }
  }

  std::vector<SegmentRecord> new_segments() const {
    std::unordered_set<std::string> known;
    for (const SegmentPtr& segment : stored_->segments()) known.insert(segment->id());
    const std::shared_ptr<const Timeline> current = timeline();
    std::vector<SegmentRecord> added;
    for (const SegmentPtr& segment : current->segments()) {
      if (!known.contains(segment->id())) added.push_back(*segment);
    }
    return added;
  }

  DruidClient& druid_;
  const StagedLoad& load_;
  const IndexTask& task_;
  const Granularity& granularity_;
  Job& job_;
  RemoteTask remote_;
  StagedFiles files_;
  /// Before the task. Null where the cluster does not show it.
  std::shared_ptr<const Timeline> stored_;
};

StagedOutcome run_staged(DruidClient& druid, const StagedLoad& load, const IndexTask& task, const Value& schema,
                         const std::vector<OutputField>& columns, Input& input, Job& job) {
  if (load.max_concurrent_subtasks < 1) refuse("there must be at least one subtask");
  StagedOutcome outcome;
  with_threads(job.resources.threads, [&] { outcome = StagedRun(druid, load, task, job).run(schema, columns, input); });
  return outcome;
}

}  // namespace

Value staged_load_spec(const std::vector<DeclaredColumn>& columns, const StagedLoad& load) {
  Value spec = table_load_spec(columns, {.datasource = load.datasource,
                                         .time_column = load.time_column,
                                         .no_time_column = !load.time_column,
                                         .segment_granularity = load.segment_granularity,
                                         .replace = load.replace});
  if (!load.time_column) schema_of(spec).find("timestampSpec")->set("missingValue", kTimeOfTimelessRows);
  return spec;
}

StagedOutcome load_staged(DruidClient& druid, const StagedLoad& load, ArrowArrayStream* table, Job& job) {
  ArrowStream stream(table, "the table");
  const std::vector<DeclaredColumn> declared = stream.columns();
  Value spec = staged_load_spec(declared, load);
  const IndexTask task = std::get<IndexTask>(parse_task(spec, {.has_own_input = true}).body);
  std::vector<OutputField> columns;
  for (const DeclaredColumn& column : declared) {
    if (column.name != task.schema.timestamp.column) columns.push_back({column.name, column.type});
  }
  return run_staged(druid, load, task, schema_of(spec), columns, *stream.open(task.schema.fields(), job), job);
}

StagedOutcome load_staged_files(DruidClient& druid, const StagedLoad& load, Value spec, Job& job) {
  const IndexTask task = std::get<IndexTask>(parse_task(spec).body);
  std::vector<OutputField> columns;
  for (const DimensionSpec& dimension : task.schema.dimensions.listed) {
    columns.push_back({dimension.name, dimension.type.value_or(ColumnType{ColumnType::Kind::Json})});
  }
  const std::unique_ptr<Input> input = open_input(task.input, task.schema.fields(), SourcePolicy(), {}, job);
  return run_staged(druid, load, task, schema_of(spec), columns, *input, job);
}

}  // namespace ovate
