#include "cli/task_runner.h"

#include "cli/dry_run_text.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "spec/task_spec.h"
#include "task/dry_run.h"

namespace ovate {
namespace {

std::string describe_rows(const Value& rows) {
  std::string lines;
  const std::size_t width = format_count(rows["read"].as_long()).size();
  const auto add = [&](const char* label, const char* key, bool always) {
    const std::int64_t count = rows[key].as_long();
    if (always || count > 0) lines += text("  {:24}{:>{}}\n", label, format_count(count), width);
  };
  add("rows read", "read", true);
  add("  stored", "stored", true);
  add("  rolled up", "rolledUp", false);
  add("  filtered", "filtered", false);
  add("  outside the intervals", "outsideIntervals", false);
  add("  rejected", "rejected", false);
  add("kept with a bad value", "storedWithError", false);
  return lines;
}

/// From the report's section "ovate".
std::string describe_success(const Value& report) {
  std::string lines =
      text("{}: succeeded in {}\n", report["dataSource"].as_string(), format_seconds(report["seconds"].as_double()));
  const auto add = [&](const char* label, const std::string& fact) { lines += text("  {:11}{}\n", label, fact); };
  if (report["type"] == "kill") {
    add("removed", describe_summary(report["killed"]));
  } else {
    lines += describe_rows(report["rows"]);
    add("published", describe_summary(report["published"]));
    add("replaced", describe_summary(report["replaced"]));
  }
  if (!report["rejectsFile"].is_null()) add("rejects", report["rejectsFile"].as_string());
  for (const Value& correction : report["corrections"].as_array()) add("corrected", correction.as_string());
  add("task", report["taskId"].as_string());
  return lines;
}

int try_on_sample(const Invocation& invocation, Workspace& workspace, Value spec) {
  TerminalJob job(workspace.options().resources);
  const Value outcome = dry_run(workspace, std::move(spec), chosen_task_options(invocation), job);
  job.hide_progress();
  job.check_cancelled();
  invocation.wants_json() ? print_json(outcome) : print(describe_dry_run(outcome));
  return outcome["runs"] == true ? 0 : outcome["badSpec"] == true ? 2 : 1;
}

int run_task(const Invocation& invocation, Workspace& workspace, Value spec) {
  Task task(workspace, std::move(spec), chosen_task_options(invocation));
  TerminalJob job(workspace.options().resources);
  const TaskOutcome outcome = task.run(job);
  job.hide_progress();
  if (invocation.wants_json()) {
    print_json(task.report());
  } else if (outcome.succeeded()) {
    print(describe_success(task.report()["ovate"]));
  }
  if (outcome.succeeded()) return 0;
  print_error(outcome.error);
  return outcome.status == TaskOutcome::Status::BadRequest ? 2 : 1;
}

}  // namespace

std::vector<Option> task_options() {
  return {{"--dry-run", "", "Show the schema, the first rows and what would be replaced; store nothing"},
          {"--print-spec", "", "Print the native spec that would run, and stop"},
          {"--max-parse-exceptions", "N|unlimited", "Skip this many bad rows, where the spec sets no limit",
           Option::Optional, "OVATE_MAX_PARSE_EXCEPTIONS"},
          {"--no-rejects", "", "Keep no file of the skipped rows", Option::Optional, "OVATE_NO_REJECTS"}};
}

TaskOptions chosen_task_options(const Invocation& invocation) {
  constexpr std::string_view kLimit = "--max-parse-exceptions";
  return {.datasource = invocation.string("--datasource"),
          .max_parse_exceptions = invocation.string(kLimit) == "unlimited" ? kUnlimited : invocation.number(kLimit),
          .keep_rejects = !invocation.has("--no-rejects")};
}

int run_in_terminal(const Invocation& invocation, Value spec) {
  if (invocation.has("--print-spec")) {
    Value native = as_native_task(spec);
    if (const auto datasource = invocation.string("--datasource")) {
      Value* schema = native.find("spec") != nullptr ? native.find("spec")->find("dataSchema") : nullptr;
      (schema != nullptr ? *schema : native).set("dataSource", *datasource);
    }
    print_json(native);
    return 0;
  }
  Workspace workspace(invocation.workspace_options());
  return (invocation.has("--dry-run") ? try_on_sample : run_task)(invocation, workspace, std::move(spec));
}

}  // namespace ovate
