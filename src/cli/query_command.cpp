#include "base/json.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cluster/druid_client.h"
#include "query/run_query.h"
#include "spec/query_spec.h"

namespace ovate {
namespace {

int query(const Invocation& invocation) {
  const Value document = parse_json(read_argument_file(invocation.string("FILE").value()));
  Workspace workspace(invocation.workspace_options());
  TerminalJob job(workspace.options().resources);
  job.hide_progress();
  if (workspace.has_cluster()) {
    DruidClient& druid = workspace.druid();
    druid.stream_query(druid.address(Service::Broker, job), document, {.on_data = print}, job);
  } else {
    const auto timeline = [&](const std::string& datasource) {
      auto found = workspace.catalog().timeline(datasource);
      if (found->segments().empty()) job.warn(text("{} has no datasource {}", workspace.options().home, datasource));
      return found;
    };
    run_query(parse_query(document), {timeline, workspace.segments()}, job, print);
  }
  print("\n");
  return 0;
}

}  // namespace

Command query_command() {
  return {{{"FILE", "", "A native query as JSON, or - for standard input", Option::Required}},
          {"ovate query top-pages.json", "ovate query top-pages.json --cluster http://router:8888"},
          query};
}

}  // namespace ovate
