#include "cli/staged_route.h"

#include "cli/terminal.h"
#include "cli/wording.h"
#include "task/staged_load.h"

namespace ovate {

std::vector<Option> staging_options() {
  return {{"--staging", "URI",
           "Stage the rows here for a task of the cluster's own; --replace then replaces all stored data"},
          {"--subtasks", "N", "How many subtasks of a staged load run at once (default 1)"}};
}

void check_staging_options(const Invocation& invocation) {
  if (!invocation.has("--staging")) {
    if (invocation.has("--subtasks")) refuse("--subtasks needs --staging");
    return;
  }
  if (invocation.workspace_options().cluster.empty()) refuse("--staging needs --cluster");
  for (const char* name : {"--dry-run", "--print-spec", "--max-parse-exceptions"}) {
    if (invocation.has(name)) refuse("{} does not go with --staging", name);
  }
}

int run_staged_in_terminal(const Invocation& invocation, Value spec) {
  Workspace workspace(invocation.workspace_options());
  const StagedLoad load{.datasource = invocation.strings("--datasource").at(0),
                        .staging = {invocation.strings("--staging").at(0)},
                        .max_concurrent_subtasks = invocation.number("--subtasks", 1).value_or(1),
                        .wait_until_served = workspace.options().wait_until_served};
  TerminalJob job(workspace.options().resources);
  const StagedOutcome outcome = load_staged_files(workspace.druid(), load, std::move(spec), job);
  job.hide_progress();
  if (invocation.wants_json()) {
    print_json(Value::object({{"task", outcome.task_id}, {"rows", outcome.rows}, {"report", outcome.report}}));
  } else {
    print(
        text("{}: Druid loaded {}\n  task {}\n", load.datasource, format_count(outcome.rows, "row"), outcome.task_id));
  }
  return 0;
}

}  // namespace ovate
