#include "base/error.h"
#include "base/json.h"
#include "base/on_demand.h"
#include "base/strings.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "export/row_output.h"
#include "storage/file_system.h"
#include "task/workspace_read.h"

namespace ovate {
namespace {

enum class Format : std::uint8_t { Parquet, Arrow, Csv, JsonLines };

Format format_of(const Invocation& invocation, const std::string& output) {
  const std::string suffix = output == "-" ? "jsonl" : output.substr(output.rfind('.') + 1);
  const std::string name = lower_ascii(invocation.string("--format").value_or(suffix));
  if (name == "parquet") return Format::Parquet;
  if (name == "arrow" || name == "feather") return Format::Arrow;
  if (name == "csv") return Format::Csv;
  if (name == "jsonl" || name == "ndjson" || name == "json") return Format::JsonLines;
  refuse(
      "cannot tell the format from {}: end the output's name with .parquet, .arrow, .csv or .jsonl, or give one of "
      "those as --format",
      quoted_excerpt(name));
}

/// JSON itself, or the name of a file that holds it.
Value json_option(const Invocation& invocation, std::string_view name) {
  const auto given = invocation.string(name);
  if (!given) return {};
  try {
    return parse_json(trim(*given).starts_with('{') ? *given : read_argument_file(*given));
  } catch (const BadRequest& error) {
    refuse("{} takes JSON, or a file of JSON: {}", name, error.what());
  }
}

ReadRequest request_of(const Invocation& invocation) {
  ReadRequest request{invocation.string("DATASOURCE").value_or(""), json_option(invocation, "--query")};
  for (const std::string& interval : invocation.strings("--interval"))
    request.intervals.push_back(parse_interval(interval));
  for (const std::string& list : invocation.strings("--columns")) {
    for (const std::string_view name : split(list, ',')) request.columns.emplace_back(trim(name));
  }
  request.filter = json_option(invocation, "--filter");
  if (const auto way = invocation.string("--via")) request.way = parse_read_way(*way);
  request.split_rows = invocation.number("--split-rows", 1).value_or(request.split_rows);
  return request;
}

std::unique_ptr<RowOutput> open_output(Format format, const ReadPlan& plan, const ByteOutput& out,
                                       const Invocation& invocation, const Job& job) {
  if (format == Format::Parquet)
    return OVATE_ON_DEMAND(typed_formats, parquet_output)(plan.fields, out, job.resources.threads);
  if (format == Format::Arrow) return OVATE_ON_DEMAND(typed_formats, arrow_output)(plan.fields, out);
  if (format == Format::Csv) return csv_output(plan.fields, out, invocation.has("--raw"));
  return json_lines_output(plan.fields, out);
}

void report(const Invocation& invocation, const ReadPlan& plan, std::int64_t rows, std::int64_t bytes,
            Instant started) {
  const double seconds = static_cast<double>(now() - started) / 1000;
  if (invocation.wants_json()) {
    print(to_json(Value::object({{"rows", rows},
                                 {"bytes", bytes},
                                 {"way", name_of(plan.way)},
                                 {"splits", plan.splits.size()},
                                 {"seconds", seconds}})) +
          '\n');
  } else {
    print(text("Exported {} ({}) by way of {} in {}.\n", format_count(rows, "row"), format_bytes(bytes),
               name_of(plan.way), format_seconds(seconds)));
  }
}

int export_rows(const Invocation& invocation) {
  const Instant started = now();
  const std::string target = invocation.string("--output").value();
  const Format format = format_of(invocation, target);
  const ReadRequest request = request_of(invocation);
  Workspace workspace(invocation.workspace_options());
  TerminalJob job(workspace.options().resources);
  if (target == "-") job.hide_progress();
  const ReadPlan plan = plan_read(request, read_source(workspace), job);

  const auto store = target == "-" ? nullptr : file_system_for(target, workspace.options().store);
  const auto file = store ? store->create(target, job) : nullptr;
  std::int64_t bytes = 0;
  const ByteOutput write = [&](std::string_view piece) {
    file ? file->write(piece) : print(piece);
    bytes += std::ssize(piece);
  };
  const auto output = open_output(format, plan, write, invocation, job);
  ReaderOptions options = reader_options(workspace.options());
  options.batch_rows = output->best_batch_rows();
  read_splits(plan.splits, options, job, [&](const Batch& batch) { return output->prepare(batch); });
  output->finish();
  if (!file) return 0;
  file->commit();
  job.hide_progress();
  report(invocation, plan, static_cast<std::int64_t>(job.progress.rows), bytes, started);
  return 0;
}

}  // namespace

Command export_command() {
  return {{{"DATASOURCE", "", "What to export, unless --query names it"},
           {"-o,--output", "FILE", "A path or a store's URI; - prints JSON lines", Option::Required},
           {"--format", "NAME", "parquet, arrow, csv or jsonl; by default the output's suffix"},
           {"--interval", "START/END", "Only rows of this time; may be repeated", Option::Repeated},
           {"--columns", "A,B", "Only these columns, in this order", Option::Repeated},
           {"--filter", "JSON", "Only rows that pass this Druid filter, or the one in this file"},
           {"--query", "FILE", "Export the result of a native scan, select, timeseries, topN or groupBy"},
           {"--via", "WAY", "deep-storage, historicals or broker; by default the quickest that is open"},
           {"--split-rows", "N", "About how many rows to ask the Broker for at a time (1000000)"},
           {"--raw", "", "In CSV, leave text as it is even if a spreadsheet would run it as a formula"}},
          {"ovate export trips -o trips.parquet",
           "ovate export trips -o may.csv --interval 2024-05/P1M --columns __time,fare",
           "ovate export trips -o s3://lake/trips.parquet --cluster http://router:8888"},
          export_rows};
}

}  // namespace ovate
