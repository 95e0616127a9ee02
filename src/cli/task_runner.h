#pragma once

#include <vector>

#include "cli/command.h"
#include "task/task.h"

namespace ovate {

/// The options of every command that runs a task: --dry-run, --print-spec, --max-parse-exceptions and --no-rejects.
std::vector<Option> task_options();
/// What those options, and --datasource, add to a spec.
TaskOptions chosen_task_options(const Invocation& invocation);

/// Does with a spec what the options ask: prints it, tries it on a sample, or runs it with a progress bar. Then prints
/// the summary or the report, and returns the exit status.
int run_in_terminal(const Invocation& invocation, Value spec);

}  // namespace ovate
