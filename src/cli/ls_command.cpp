#include <unordered_map>

#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "task/report.h"

namespace ovate {
namespace {

/// The same facts for people and for programs.
struct Listing {
  std::vector<std::vector<std::string>> table;
  Value json = Value::array();
};

Listing list_datasources(Catalog& catalog) {
  Listing listing{{{"DATASOURCE", "SEGMENTS", "ROWS", "SIZE", "INTERVAL"}}};
  for (const std::string& name : catalog.datasources()) {
    const std::vector<SegmentPart> parts = catalog.timeline(name)->visible_parts();
    const Value summary = summarize_parts(parts);
    const Value& rows = summary["rows"];
    const Interval span =
        parts.empty() ? Interval() : Interval{parts.front().interval.start, parts.back().interval.end};
    listing.table.push_back(
        {name, format_count(summary["segments"].as_long()), rows.is_null() ? "" : format_count(rows.as_long()),
         format_bytes(summary["bytes"].as_long()), parts.empty() ? "" : format_short_interval(span)});
    listing.json.push_back(Value::object({{"dataSource", name},
                                          {"segments", summary["segments"]},
                                          {"rows", rows},
                                          {"bytes", summary["bytes"]},
                                          {"interval", parts.empty() ? Value() : format_interval(span)}}));
  }
  return listing;
}

void add_segment(Listing& listing, const SegmentRecord& segment, const std::vector<Interval>& visible, bool used) {
  const char* state = !used                                 ? "unused"
                      : visible.empty()                     ? "hidden"
                      : visible.front() == segment.interval ? "visible"
                                                            : "partly hidden";
  listing.table.push_back({segment.id(), segment.shard.to_json()["type"].as_string(),
                           segment.rows ? format_count(*segment.rows) : "",
                           segment.is_tombstone() ? "" : format_bytes(segment.bytes), state});
  Value json = segment.to_json(true);
  json.set("state", state);
  json.set("visibleIntervals", intervals_to_json(visible));
  listing.json.push_back(std::move(json));
}

Listing list_segments(Workspace& workspace, const std::string& datasource, bool with_unused) {
  const std::shared_ptr<const Timeline> timeline = workspace.catalog().timeline(datasource);
  auto visible = timeline->visible_intervals();
  Listing listing{{{"SEGMENT", "SHARD", "ROWS", "SIZE", "STATE"}}};
  for (const SegmentPtr& segment : timeline->segments()) add_segment(listing, *segment, visible[segment.get()], true);
  if (with_unused) {
    if (workspace.has_cluster()) refuse("--all lists the unused segments of a home, not of a cluster");
    for (const SegmentRecord& segment : workspace.home().unused_segments(datasource))
      add_segment(listing, segment, {}, false);
  }
  if (listing.json.as_array().empty()) refuse("there is no datasource {}", datasource);
  return listing;
}

Listing list_tasks(Home& home, const std::optional<std::string>& datasource) {
  Listing listing{{{"TASK", "DATASOURCE", "STATUS", "CREATED"}}};
  for (const TaskRecord& task : home.tasks()) {
    if (datasource && task.datasource != *datasource) continue;
    const char* status = status_code(task.state);
    listing.table.push_back({task.id, task.datasource, status, format_instant(task.created)});
    listing.json.push_back(Value::object({{"id", task.id},
                                          {"type", task.type},
                                          {"dataSource", task.datasource},
                                          {"status", status},
                                          {"createdTime", format_instant(task.created)},
                                          {"errorMsg", task.error.empty() ? Value() : task.error}}));
  }
  return listing;
}

int list(const Invocation& invocation) {
  Workspace workspace(invocation.workspace_options());
  const std::optional<std::string> datasource = invocation.string("DATASOURCE");
  const Listing listing = invocation.has("--tasks") ? list_tasks(workspace.home(), datasource)
                          : datasource              ? list_segments(workspace, *datasource, invocation.has("--all"))
                                                    : list_datasources(workspace.catalog());
  invocation.wants_json() ? print_json(listing.json) : print(format_table(listing.table));
  return 0;
}

}  // namespace

Command ls_command() {
  return {{{"DATASOURCE", "", "List its segments"},
           {"--all", "", "Include its unused segments, which a kill task would remove"},
           {"--tasks", "", "List the tasks that this home has run, newest first"}},
          {"ovate ls", "ovate ls trips --all", "ovate ls --tasks"},
          list};
}

}  // namespace ovate
