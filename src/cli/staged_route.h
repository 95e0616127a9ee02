#pragma once

#include <vector>

#include "cli/command.h"

namespace ovate {

/// --staging and --subtasks.
std::vector<Option> staging_options();
/// Throws BadRequest for options that do not go with --staging, or that need it.
void check_staging_options(const Invocation& invocation);
/// Has the cluster run the spec of `ovate load` over staged files, prints the outcome, and returns the exit status.
int run_staged_in_terminal(const Invocation& invocation, Value spec);

}  // namespace ovate
