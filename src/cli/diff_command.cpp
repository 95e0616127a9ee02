#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "task/diff.h"

namespace ovate {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string describe_schema(const Value& schema, const DiffRequest& request) {
  Table table{{"column", request.left, request.right}};
  for (const JsonReader& column : JsonReader(schema).items()) {
    const std::vector<JsonReader> types = column["types"].items();
    table.push_back({column["column"].as_string(), types[0].string_or("missing"), types[1].string_or("missing")});
  }
  return table.size() > 1 ? format_table(table) + "\n" : "";
}

std::string what_differs(const Value& chunk) {
  const Value::Array& rows = chunk["rows"].as_array();
  if (rows[0] != rows[1]) return "the number of rows";
  std::vector<std::string> columns;
  for (const Value& column : chunk["columns"].as_array()) {
    const std::string& name = column["column"].as_string();
    columns.push_back(column["hint"].is_null() ? name : text("{} ({})", name, column["hint"].as_string()));
  }
  return columns.empty() ? "which values share a row" : join(columns, ", ");
}

std::string describe_diff(const Value& diff, const DiffRequest& request) {
  const Value::Array& chunks = diff["chunks"].as_array();
  Table table{{"time chunk", request.left, request.right, "what differs"}};
  std::int64_t rows = 0;
  for (const Value& chunk : chunks) {
    const Value::Array& counts = chunk["rows"].as_array();
    rows += counts[0].as_long();
    if (chunk["same"].as_bool()) continue;
    table.push_back({chunk["interval"].as_string(), to_json(counts[0]), to_json(counts[1]), what_differs(chunk)});
  }
  if (diff["same"].as_bool()) {
    return text("{} and {} are the same. Rows: {}; time chunks: {}\n", request.left, request.right, rows,
                chunks.size());
  }
  return text("{}{}{} and {} differ. Columns of another type: {}; time chunks with other rows: {} of {}\n",
              describe_schema(diff["schema"], request), table.size() > 1 ? format_table(table) + "\n" : "",
              request.left, request.right, diff["schema"].as_array().size(), table.size() - 1, chunks.size());
}

int run(const Invocation& call) {
  DiffRequest request{call.strings("A").at(0), call.strings("B").at(0), {}, call.strings("--ignore")};
  for (const std::string& interval : call.strings("--interval")) request.intervals.push_back(parse_interval(interval));
  Workspace workspace(call.workspace_options());
  TerminalJob job(workspace.options().resources);
  Value diff;
  with_threads(job.resources.threads, [&] { diff = diff_datasources(workspace, request, job); });
  job.hide_progress();
  print(call.wants_json() ? to_indented_json(diff) + "\n" : describe_diff(diff, request));
  return diff["same"].as_bool() ? 0 : 1;
}

}  // namespace

Command diff_command() {
  return {.options = {{"A", "", "A datasource", Option::Required},
                      {"B", "", "The datasource to compare it with", Option::Required},
                      {"--interval", "START/END", "Compare only these times", Option::Repeated},
                      {"--ignore", "COLUMN", "Leave this column out", Option::Repeated}},
          .examples = {"ovate diff sales sales_trial", "ovate diff sales sales_trial --cluster http://router:8888"},
          .run = run};
}

}  // namespace ovate
