#include "cli/staged_route.h"
#include "cli/task_runner.h"
#include "cli/terminal.h"
#include "task/load.h"

namespace ovate {
namespace {

LoadPlan make_plan(const Invocation& invocation) {
  const LoadOptions options{.datasource = *invocation.string("--datasource"),
                            .time_column = invocation.string("--time-column"),
                            .time_format = invocation.string("--time-format"),
                            .no_time_column = invocation.has("--no-time-column"),
                            .segment_granularity = invocation.string("--segment-granularity"),
                            .replace = invocation.has("--replace")};
  TerminalJob job(invocation.workspace_options().resources);
  LoadPlan plan = plan_load(invocation.strings("FILE"), options, job);
  job.hide_progress();
  if (options.replace && invocation.has("--staging")) {
    plan.choices.push_back({"staged", "so all other stored data is replaced too, whatever its times"});
  }
  for (const auto& [subject, outcome] : plan.choices) job.log(text("{:10}{}", subject, outcome));
  return plan;
}

int load(const Invocation& invocation) {
  check_staging_options(invocation);
  return (invocation.has("--staging") ? run_staged_in_terminal : run_in_terminal)(invocation,
                                                                                  make_plan(invocation).spec);
}

}  // namespace

Command load_command() {
  Command command{{{"FILE", "", "Files, folders or URIs, all of one format", Option::OneOrMore},
                   {"--datasource", "NAME", "Where the rows go", Option::Required},
                   {"--time-column", "NAME", "Needed only where several columns hold times"},
                   {"--time-format", "FORMAT", "A Joda pattern, posix or millis; needed only where several fit"},
                   {"--no-time-column", "", "Give every row the time 1970-01-01"},
                   {"--segment-granularity", "NAME", "hour, day, month, year, or a period such as PT6H"},
                   {"--replace", "", "Replace what is stored for the files' time chunks, rather than add to it"}},
                  {"ovate load sales.csv --datasource sales",
                   "ovate load exports/ --datasource orders --time-column shipped --replace",
                   "ovate load events.parquet --datasource events --print-spec"},
                  load};
  for (Option& option : task_options()) command.options.push_back(std::move(option));
  for (Option& option : staging_options()) command.options.push_back(std::move(option));
  return command;
}

}  // namespace ovate
