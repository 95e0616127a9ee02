#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "task/verify.h"

namespace ovate {
namespace {

int verify(const Invocation& invocation) {
  Workspace workspace(invocation.workspace_options());
  TerminalJob job(workspace.options().resources);
  const Verification result = verify_stored(workspace, invocation.string("DATASOURCE"), job);
  job.hide_progress();
  if (invocation.wants_json()) {
    print_json(Value::object({{"segments", result.segments}, {"bytes", result.bytes}, {"problems", result.problems}}));
  } else {
    for (const std::string& problem : result.problems) print(problem + "\n");
    print(text("checked {}, {}: {}\n", format_count(result.segments, "segment"), format_bytes(result.bytes),
               result.problems.empty() ? "no problems" : format_count(std::ssize(result.problems), "problem")));
  }
  return result.problems.empty() ? 0 : 1;
}

}  // namespace

Command verify_command() {
  return {
      {{"DATASOURCE", "", "Check only this one"}}, {"ovate verify", "ovate verify trips --home /data/ovate"}, verify};
}

}  // namespace ovate
