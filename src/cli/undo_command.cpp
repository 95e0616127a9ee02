#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "task/publish.h"
#include "task/report.h"

namespace ovate {
namespace {

int undo(const Invocation& invocation) {
  Workspace workspace(invocation.workspace_options());
  TerminalJob job(workspace.options().resources);
  const Publication undone = undo_task(workspace, *invocation.string("TASK_ID"), job);
  job.hide_progress();
  const Value withdrawn = summarize_segments(undone.added);
  const Value restored = summarize_parts(undone.replaced);
  if (invocation.wants_json()) {
    print_json(Value::object({{"taskId", undone.task_id},
                              {"dataSource", undone.datasource},
                              {"withdrawn", withdrawn},
                              {"restored", restored}}));
  } else {
    print(text("{}: undid {}\n  withdrew   {}\n  restored   {}\n", undone.datasource, undone.task_id,
               describe_summary(withdrawn), describe_summary(restored)));
  }
  return 0;
}

}  // namespace

Command undo_command() {
  return {{{"TASK_ID", "", "From the task's summary, or from `ovate ls --tasks`", Option::Required}},
          {"ovate undo index_parallel_trips_kfobmcje_2025-01-01T09:00:00.000Z"},
          undo};
}

}  // namespace ovate
