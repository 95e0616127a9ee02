#include <nanobind/stl/string.h>

#include "base/json.h"
#include "calls.h"
#include "cluster/druid_client.h"
#include "input/binary/arrow_stream_input.h"
#include "task/dry_run.h"
#include "task/load.h"
#include "task/staged_load.h"
#include "task/task.h"

namespace nb = nanobind;

namespace ovate::python {
namespace {

constexpr std::string_view kTableName = "the table";

TaskOptions reading_from(ArrowStream& table, const JsonReader& arguments) {
  TaskOptions options = task_options(arguments);
  options.input = [&table](const FieldSelection& fields, Job& job) { return table.open(fields, job); };
  return options;
}

LoadOptions load_options(const JsonReader& arguments) {
  return {.datasource = arguments["datasource"].as_string(),
          .time_column = arguments["time_column"].optional_string(),
          .time_format = arguments["time_format"].optional_string(),
          .no_time_column = arguments["no_time_column"].bool_or(false),
          .segment_granularity = arguments["segment_granularity"].optional_string(),
          .replace = arguments["replace"].bool_or(false)};
}

StagedLoad table_load(const JsonReader& arguments) {
  const JsonReader staging = arguments["staging"];
  const auto get = [&](std::string_view key) { return staging[key].string_or(""); };
  return {.datasource = arguments["datasource"].as_string(),
          .staging = {get("uri"), get("key_id"), get("secret"), get("session_token"), get("region"), get("endpoint")},
          .replace = arguments["replace"].as_bool(),
          .time_column = arguments["time_column"].optional_string(),
          .segment_granularity = arguments["segment_granularity"].as_string(),
          .max_concurrent_subtasks = arguments["max_concurrent_subtasks"].as_long(),
          .max_rows_per_segment = arguments["max_rows_per_segment"].as_long(),
          .max_rows_in_memory = arguments["max_rows_in_memory"].as_long(),
          .wait_until_served = arguments["options"]["wait"].bool_or(true)};
}

/// The task that gives what the staged route does.
Value direct_load_spec(const std::vector<DeclaredColumn>& columns, const StagedLoad& load) {
  Value task = staged_load_spec(columns, load);
  Value& spec = *task.find("spec");
  if (load.replace) {
    spec.find("dataSchema")->find("granularitySpec")->set("intervals", Value::array({format_interval(kEternity)}));
    spec.find("ioConfig")->set("dropExisting", true);
  }
  Value& tuning = *spec.find("tuningConfig");
  tuning.set("partitionsSpec", Value::object({{"type", "dynamic"}, {"maxRowsPerSegment", load.max_rows_per_segment}}));
  tuning.set("maxRowsInMemory", load.max_rows_in_memory);
  return task;
}

Value run_spec(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  return run_task(where, parse_json(arguments["spec"].as_string()), task_options(arguments), job);
}

Value try_spec(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  Workspace workspace(where);
  return dry_run(workspace, parse_json(arguments["spec"].as_string()), task_options(arguments), job);
}

Value load_files(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  LoadPlan plan = plan_load(arguments["paths"].strings(), load_options(arguments), job);
  for (const LoadPlan::Choice& choice : plan.choices) job.log(text("{}: {}", choice.subject, choice.outcome));
  return run_task(where, std::move(plan.spec), task_options(arguments), job);
}

Value load_table(ArrowArrayStream* stream, const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  ArrowStream table(stream, std::string(kTableName));
  Value spec = arguments["spec"] ? parse_json(arguments["spec"].as_string())
                                 : table_load_spec(table.columns(), load_options(arguments));
  return run_task(where, std::move(spec), reading_from(table, arguments), job);
}

Value write_direct(ArrowArrayStream* stream, const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  ArrowStream table(stream, std::string(kTableName));
  return run_task(where, direct_load_spec(table.columns(), table_load(arguments)), reading_from(table, arguments), job);
}

Value write_staged(ArrowArrayStream* stream, const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  DruidClient druid(where.cluster_options());
  const StagedOutcome outcome = load_staged(druid, table_load(arguments), stream, job);
  return Value::object({{"task_id", outcome.task_id}, {"rows", outcome.rows}, {"report", outcome.report}});
}

Value table_spec(ArrowArrayStream* stream, const JsonReader& arguments, const WorkspaceOptions& /*where*/,
                 Job& /*job*/) {
  return table_load_spec(ArrowStream(stream, std::string(kTableName)).columns(), load_options(arguments));
}

}  // namespace

TaskOptions task_options(const JsonReader& arguments) {
  return {.datasource = arguments["datasource"].optional_string(),
          .max_parse_exceptions = arguments["max_parse_exceptions"].optional_long()};
}

Value run_task(const WorkspaceOptions& where, Value spec, TaskOptions options, Job& job) {
  Workspace workspace(where);
  Task task(workspace, std::move(spec), std::move(options));
  const TaskOutcome outcome = task.run(job);
  if (outcome.status == TaskOutcome::Status::BadRequest) throw BadRequest(outcome.error);
  if (outcome.status == TaskOutcome::Status::Cancelled) throw Cancelled(outcome.error);
  Value report = task.report()["ovate"];
  return Value::object({{"report", std::move(report)}, {"error", outcome.succeeded() ? Value() : outcome.error}});
}

void bind_loading(nb::module_& module) {
  for (const auto& [name, work] : {std::pair("run", run_spec), {"dry_run", try_spec}, {"load_files", load_files}}) {
    module.def(
        name, [work](const std::string& arguments, nb::handle stop) { return call(arguments, stop, work); },
        nb::arg("arguments"), nb::arg("stop").none());
  }
  for (const auto& [name, work] : {std::pair("load_table", load_table),
                                   {"write_direct", write_direct},
                                   {"write_staged", write_staged},
                                   {"table_spec", table_spec}}) {
    const auto with_table = [work](nb::handle table, const std::string& arguments, nb::handle stop) {
      return call(arguments, stop, std::bind_front(work, stream_in(table)));
    };
    module.def(name, with_table, nb::arg("table"), nb::arg("arguments"), nb::arg("stop").none());
  }
}

}  // namespace ovate::python
