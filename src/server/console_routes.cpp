#include <algorithm>
#include <fstream>
#include <map>

#include "base/json.h"
#include "server/console_files.h"
#include "server/routes.h"
#include "task/dry_run.h"

namespace ovate {

namespace {

using Names = Router::Names;

Value progress_of(const Progress& progress) {
  return Value::object({{"phase", progress.phase.load()},
                        {"rows", progress.rows.load()},
                        {"done", progress.done.load()},
                        {"total", progress.total.load()}});
}

Value recent_tasks(Services& services) {
  constexpr std::size_t kMaxEndedTasks = 200;
  Value list = Value::array();
  for (const TaskRecord& record : services.workspace.home().tasks()) {
    const bool is_running = record.state == TaskRecord::State::Running;
    if (!is_running && list.as_array().size() >= kMaxEndedTasks) continue;
    const auto live = is_running ? services.tasks.find(record.id) : nullptr;
    Value status = task_status(record, live.get());
    if (live && live->has_started) status.set("progress", progress_of(live->job.progress));
    list.push_back(std::move(status));
  }
  return list;
}

/// The first whole lines of the file.
Response rejected_rows(Home& home, const std::string& id) {
  if (!home.task(id)) return Response::error(404, "there is no such task");
  std::string lines(std::size_t{256} << 10, '\0');
  std::ifstream file(home.rejects_file(id));
  lines.resize(static_cast<std::size_t>(file.read(lines.data(), std::ssize(lines)).gcount()));
  lines.resize(lines.rfind('\n') + 1);
  return Response::text(std::move(lines));
}

Value describe_segment(const SegmentRecord& segment, bool is_used, Value visible) {
  return Value::object({{"id", segment.id()},
                        {"start", segment.interval.start},
                        {"end", segment.interval.end},
                        {"version", segment.version},
                        {"bytes", segment.bytes},
                        {"rows", segment.rows ? Value(*segment.rows) : Value()},
                        {"tombstone", segment.is_tombstone()},
                        {"used", is_used},
                        {"visible", std::move(visible)}});
}

/// Every segment that is still stored, with the stretches of time in which it shows.
Value describe_timeline(Workspace& workspace, const std::string& datasource) {
  const auto timeline = workspace.catalog().timeline(datasource);
  std::map<const SegmentRecord*, Value::Array> visible;
  for (const auto& [segment, intervals] : timeline->visible_intervals()) {
    for (const Interval interval : intervals) visible[segment].push_back(Value::array({interval.start, interval.end}));
  }
  Value list = Value::array();
  for (const SegmentPtr& segment : timeline->segments())
    list.push_back(describe_segment(*segment, true, visible[segment.get()]));
  if (workspace.has_cluster()) return list;
  for (const SegmentRecord& segment : workspace.home().unused_segments(datasource)) {
    list.push_back(describe_segment(segment, false, Value::array()));
  }
  return list;
}

Value preview(Services& services, const Request& request) {
  constexpr std::size_t kShownRows = 20;
  const auto job = services.queries.start("", services.tasks.task_resources());
  return dry_run(services.workspace, parse_json(request.body), services.tasks.task_options(), *job, kShownRows);
}

}  // namespace

void add_console_routes(Router& router, Services& services) {
  for (const ConsoleFile& file : console_files()) {
    const char* type =
        file.name.ends_with(".js") ? "text/javascript" : (file.name.ends_with(".css") ? "text/css" : "text/html");
    router.add("GET", file.name == "index.html" ? "/" : text("/console/{}", file.name),
               [&file, type](const Request&, const Names&) {
                 return Response{.content_type = text("{}; charset=utf-8", type), .body = std::string(file.content)};
               });
  }
  router.add("GET", "/ovate/v1/tasks",
             [&](const Request&, const Names&) { return Response::json(recent_tasks(services)); });
  router.add("GET", "/ovate/v1/tasks/*/rejects",
             [&](const Request&, const Names& id) { return rejected_rows(services.workspace.home(), id[0]); });
  router.add("GET", "/ovate/v1/datasources/*/timeline", [&](const Request&, const Names& name) {
    return Response::json(describe_timeline(services.workspace, name[0]));
  });
  router.add("POST", "/ovate/v1/preview",
             [&](const Request& request, const Names&) { return Response::json(preview(services, request)); });
}

}  // namespace ovate
