#include "base/json.h"
#include "cli/task_runner.h"
#include "cli/terminal.h"
#include "task/plan.h"

namespace ovate {
namespace {

/// Throws BadRequest with the file's name. With `is_checked`, so does a spec that is wrong.
Value read_spec(const std::string& path, const TaskOptions& options, bool is_checked) {
  const std::string json = read_argument_file(path);
  try {
    return is_checked ? TaskPlan(parse_json(json), options).document : parse_json(json);
  } catch (const BadRequest& error) {
    refuse("{}: {}", path, error.what());
  }
}

/// Says of each spec whether it runs, whatever the others do.
int try_each(const Invocation& invocation, const std::vector<std::string>& paths) {
  int status = 0;
  for (const std::string& path : paths) {
    if (paths.size() > 1 && !invocation.wants_json()) print(text("{}== {}\n", &path == paths.data() ? "" : "\n", path));
    try {
      status = std::max(status, run_in_terminal(invocation, read_spec(path, {}, false)));
    } catch (const BadRequest& error) {
      print_error(error.what());
      status = 2;
    }
  }
  return status;
}

int run(const Invocation& invocation) {
  const std::vector<std::string> paths = invocation.strings("SPEC");
  if (invocation.has("--dry-run")) return try_each(invocation, paths);
  // All are checked before the first runs, and a later one may depend on an earlier one.
  const TaskOptions options = chosen_task_options(invocation);
  std::vector<Value> specs;
  for (const std::string& path : paths) specs.push_back(read_spec(path, options, true));
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const int status = run_in_terminal(invocation, std::move(specs[i]));
    if (status == 0) continue;
    if (i + 1 < specs.size())
      print_error(text("{} failed, so the specs from {} on were not run", paths[i], paths[i + 1]));
    return status;
  }
  return 0;
}

}  // namespace

Command run_command() {
  Command command{{{"SPEC", "", "JSON files, run in order; - reads standard input", Option::OneOrMore},
                   {"--datasource", "NAME", "Load under this name, not the spec's"}},
                  {"ovate run examples/trips.json", "ovate run --dry-run specs/*.json",
                   "ovate run daily.json --datasource daily_trial --cluster http://router:8888"},
                  run};
  for (Option& option : task_options()) command.options.push_back(std::move(option));
  return command;
}

}  // namespace ovate
