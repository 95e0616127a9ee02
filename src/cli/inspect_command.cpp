#include <unistd.h>

#include "base/json.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "deep_storage/layout.h"
#include "segment/segment_reader.h"

namespace ovate {
namespace {

/// A segment's id starts with its datasource, whose name may itself hold underscores.
SegmentRecord find_segment(Workspace& workspace, const std::string& id) {
  Catalog& catalog = workspace.catalog();
  for (const std::string& datasource :
       workspace.has_cluster() ? catalog.datasources() : workspace.home().all_datasources()) {
    if (!id.starts_with(datasource + "_")) continue;
    for (SegmentRecord& segment : catalog.find(datasource, {id})) return std::move(segment);
  }
  refuse("{} is neither a segment's id nor its folder or zip. `ovate ls DATASOURCE` lists the ids", id);
}

std::string describe(const Value& segment) {
  std::string lines;
  const auto add = [&](const char* label, const std::string& fact) { lines += text("{:10}{}\n", label, fact); };
  add("segment", segment["segment"].as_string());
  add("files", segment["location"].as_string());
  add("interval", format_short_interval(parse_interval(segment["interval"].as_string())));
  if (!segment["shardSpec"].is_null()) add("shard", to_json(segment["shardSpec"]));
  add("size", text("{}, {}", format_count(segment["rows"].as_long(), "row"), format_bytes(segment["size"].as_long())));
  add("bitmaps", segment["bitmap"].as_string());
  add("rollup", to_json(segment["metadata"]["rollup"]));

  std::vector<std::vector<std::string>> table = {
      {"COLUMN", "ROLE", "TYPE", "SIZE", "DISTINCT", "NULLS", "INDEX", "ENCODING"}};
  for (const Value& column : segment["columns"].as_array()) {
    const auto mark = [&](const char* key) { return column[key] == true ? "yes" : "no"; };
    table.push_back({column["name"].as_string(), column["role"].as_string(),
                     column["type"].as_string() + (column["multiValue"] == true ? " (multi-value)" : ""),
                     format_bytes(column["size"].as_long()),
                     column["cardinality"].is_null() ? "" : format_count(column["cardinality"].as_long()),
                     mark("hasNulls"), mark("index"), column["encoding"].as_string()});
  }
  return lines + "\n" + format_table(table);
}

int inspect(const Invocation& invocation) {
  Workspace workspace(invocation.workspace_options());
  TerminalJob job(workspace.options().resources);
  const std::string name = *invocation.string("SEGMENT");
  const bool is_location = access(name.c_str(), F_OK) == 0 || name.find("://") != std::string::npos;
  const SegmentRecord record = is_location ? SegmentRecord() : find_segment(workspace, name);
  if (record.is_tombstone()) refuse("{} is a tombstone: it has no files, and hides what was stored in its chunk", name);

  SegmentCache& segments = workspace.segments();
  Value json = (is_location ? segments.open_location(name, job) : segments.open(record, job))->describe();
  json.set("segment", name);
  json.set("location", is_location ? name : location_of(record));
  if (!is_location) json.set("shardSpec", record.shard.to_json());
  job.hide_progress();
  invocation.wants_json() ? print_json(json) : print(describe(json));
  return 0;
}

}  // namespace

Command inspect_command() {
  return {{{"SEGMENT", "", "An id from `ovate ls DATASOURCE`, or a segment's folder or zip", Option::Required}},
          {"ovate inspect trips_2024-06-01T00:00:00.000Z_2024-06-02T00:00:00.000Z_2025-01-01T09:00:00.000Z",
           "ovate inspect /druid/segments/wikipedia/index.zip"},
          inspect};
}

}  // namespace ovate
