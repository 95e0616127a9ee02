#include "cli/dry_run_text.h"

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/terminal.h"
#include "cli/wording.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxShownStretches = 10;

std::string line(std::string_view label, std::string_view fact) { return text("  {:13}{}\n", label, fact); }

std::string describe_sample(const Value& sample) {
  std::string counts =
      text("{} {}", sample["whole"] == true ? "all" : "the first", format_count(sample["rows"].as_long(), "row"));
  const auto add = [&](const char* key, const char* label) {
    if (sample[key].as_long() > 0) counts += text(", {} {}", format_count(sample[key].as_long()), label);
  };
  add("filtered", "filtered");
  add("outsideIntervals", "outside the intervals");
  add("rejected", "rejected");
  return line("tried on", counts);
}

std::string describe_stretches(std::string_view label, const Value::Array& stretches) {
  std::string lines;
  for (const Value& stretch : std::span(stretches).first(std::min(stretches.size(), kMaxShownStretches))) {
    const std::string rows = stretch["rows"].is_null() ? "" : ", " + format_count(stretch["rows"].as_long(), "row");
    lines += line(label, text("{}{}, in {}", format_count(stretch["segments"].as_long(), "segment"), rows,
                              format_short_interval(parse_interval(stretch["interval"].as_string()))));
  }
  if (stretches.size() > kMaxShownStretches)
    lines += line(label, text("{} more intervals", stretches.size() - kMaxShownStretches));
  return lines;
}

std::string cell_text(const Value& value) {
  constexpr std::size_t kMaxBytes = 28;
  if (value.is_bytes()) return format_bytes(std::ssize(value.as_string()));
  std::string json = to_json(value);
  if (json.size() <= kMaxBytes) return json;
  return std::string(cut_between_characters(json, kMaxBytes - 3)) + "...";
}

/// A line for each column, since there are often too many to stand side by side.
std::string describe_rows(const Value::Array& columns, const Value::Array& rows) {
  std::vector<std::vector<std::string>> table{{"column", "type"}};
  for (std::size_t row = 1; row <= rows.size(); ++row) table[0].push_back(text("row {}", row));
  for (const Value& column : columns) {
    const std::string& name = column["name"].as_string();
    table.push_back({name, column["type"].as_string()});
    for (const Value& row : rows) table.back().push_back(cell_text(row[name]));
  }
  return columns.empty() ? "" : "\n" + format_table(table);
}

}  // namespace

std::string describe_dry_run(const Value& outcome) {
  const bool runs = outcome["runs"] == true;
  const std::string name = outcome["dataSource"].is_null() ? "the spec" : outcome["dataSource"].as_string();
  std::string lines = runs ? text("{}: would run; nothing was stored\n", name)
                           : text("{}: would fail: {}\n", name, outcome["error"].as_string());
  const auto add_each = [&](const char* label, const char* key) {
    for (const Value& message : outcome[key].as_array()) lines += line(label, message.as_string());
  };
  if (!outcome["sample"].is_null()) lines += describe_sample(outcome["sample"]);
  add_each("warning", "warnings");
  add_each("bad row", "badRows");
  const char* verb = outcome["type"] == "kill" ? "removes" : "replaces";
  lines += describe_stretches(verb, outcome["replaces"].as_array()) +
           describe_stretches("may replace", outcome["mayReplace"].as_array());
  if (runs && outcome["replaces"].as_array().empty() && outcome["mayReplace"].as_array().empty())
    lines += line(verb, "nothing");
  add_each("unlike Druid", "differences");
  return lines + describe_rows(outcome["columns"].as_array(), outcome["rows"].as_array());
}

}  // namespace ovate
