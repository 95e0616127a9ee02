#include "targets.h"

#include "base/json.h"
#include "expression/expression.h"
#include "input/open_input.h"
#include "input/source_files.h"
#include "segment/segment_reader.h"
#include "spec/query_spec.h"
#include "spec/task_spec.h"

namespace ovate {
namespace {

/// Reads every cell and origin of a source, as a task with schema discovery would.
void read_all(const Value& source, const Value& format) {
  Value task = parse_json(R"({"type": "index", "spec": {"ioConfig": {"type": "index"}, "dataSchema": {"dataSource": "d",
      "timestampSpec": {"column": "t", "missingValue": "2000"}, "dimensionsSpec": {"useSchemaDiscovery": true}}}})");
  Value& io_config = *task.find("spec")->find("ioConfig");
  io_config.set("inputSource", source);
  io_config.set("inputFormat", format);
  const IndexTask index = std::get<IndexTask>(parse_task(task).body);
  Job job;
  const std::unique_ptr<Input> input = open_input(index.input, index.schema.fields(), {}, nullptr, job);
  while (const std::unique_ptr<Morsel> morsel = input->next_morsel()) {
    while (const std::optional<InputBatch> batch = morsel->next()) {
      for (const auto& [name, column] : batch->rows.columns) {
        OVATE_CHECK(row_count(*column) == batch->rows.rows);
        for (std::size_t row = 0; row < batch->rows.rows; ++row) to_json(value_at(*column, row));
      }
      if (batch->rows.rows > 0) morsel->origin(batch->rows.rows - 1);
    }
  }
}

void read_file(const std::string& file, std::string_view format) {
  read_all(Value::object({{"type", "local"}, {"files", Value::array({file})}}), parse_json(format));
}

void delimited(std::string_view bytes, const std::string& file) {
  read_file(file, bytes.size() % 3 != 0 ? R"({"type": "csv", "findColumnsFromHeader": true, "listDelimiter": "|"})"
                                        : R"({"type": "tsv", "columns": ["t", "a", "b"], "tryParseNumbers": true})");
}

void json_rows(std::string_view /*bytes*/, const std::string& file) { read_file(file, R"({"type": "json"})"); }

constexpr std::string_view kAvroWithReaderSchema = R"({"type": "avro_ocf", "binaryAsString": true, "schema": {
  "type": "record", "name": "row", "fields": [
    {"name": "t", "type": "double", "default": 0},
    {"name": "text", "aliases": ["name"], "type": "bytes", "default": ""},
    {"name": "choice", "type": ["null", "double", "string"], "default": null},
    {"name": "colour", "type": {"type": "enum", "name": "colour", "symbols": ["red"], "default": "red"},
     "default": "red"},
    {"name": "lists", "type": {"type": "map", "values": {"type": "array", "items": "long"}}, "default": {}},
    {"name": "parent", "type": ["null", "row"], "default": null}]}})";

void avro(std::string_view bytes, const std::string& file) {
  read_file(file, bytes.size() % 3 != 0 ? R"({"type": "avro_ocf"})" : kAvroWithReaderSchema);
}

/// The product gets its text out of JSON, which is valid UTF-8.
std::string as_spec_text(std::string_view bytes) { return parse_json(to_json(bytes)).as_string(); }

/// A format, a line break, and a time.
void time_pattern(std::string_view bytes, const std::string& /*file*/) {
  const std::string both = as_spec_text(bytes);
  const std::size_t cut = std::min(both.find('\n'), both.size());
  const TimeParser parser(both.substr(0, cut));
  const std::string time = both.substr(std::min(cut + 1, both.size()));
  if (!parser.parse(std::string_view(time))) parser.explain_failure(time);
}

constexpr std::string_view kRows = R"([
  {"a": 7, "b": 2.5, "n": -9223372036854775808, "s": "héllo, wörld", "tags": ["x", null], "o": {"k": [1, {"z": 2}]}},
  {"a": null, "b": 0.0, "n": 0, "s": "", "tags": "one", "o": [[1], []]},
  {"a": -1, "b": 1e308, "n": 9223372036854775807, "s": "2024-03-07T01:00:00Z", "tags": [], "o": "3"}])";

void expression(std::string_view bytes, const std::string& /*file*/) {
  const ExpressionPtr parsed = Expression::parse(as_spec_text(bytes));
  const Value rows = parse_json(kRows);
  const Value::Object& fields = rows.as_array()[0].as_object();
  Batch batch{.rows = rows.as_array().size()};
  // Whatever its name, a field reads one of those above.
  for (const std::string& name : parsed->required_fields()) {
    const std::string& field = fields[(std::hash<std::string>()(name) + bytes.size()) % fields.size()].first;
    std::vector<Value> values;
    for (const Value& row : rows.as_array()) values.push_back(row[field]);
    batch.set(name, share(column_of(std::move(values))));
  }
  BadValues failures;
  OVATE_CHECK(row_count(*parsed->evaluate_input(batch, "result", failures)) == batch.rows);
}

void json_path(std::string_view bytes, const std::string& /*file*/) {
  const Value field = Value::object({{"type", "path"}, {"name", "found"}, {"expr", as_spec_text(bytes)}});
  read_all(Value::object({{"type", "inline"}, {"data", kRows}}),
           Value::object({{"type", "json"}, {"flattenSpec", Value::object({{"fields", Value::array({field})}})}}));
}

void spec(std::string_view bytes, const std::string& /*file*/) {
  const Value document = parse_json(bytes);
  without_secrets(document);
  if (document.find("queryType") != nullptr) {
    parse_query(document);
  } else {
    parse_task(document, {.allow_environment = false});
  }
}

/// meta.smoosh, a zero byte, and 00000.smoosh.
void segment(std::string_view bytes, const std::string& /*file*/) {
  const std::size_t cut = std::min(bytes.find('\0'), bytes.size());
  const Buffer<char> version = {0, 0, 0, 9};
  const Buffer<char> listing(bytes.substr(0, cut));
  const Buffer<char> columns(bytes.substr(std::min(cut + 1, bytes.size())));
  const auto named = [](const char* name, const Buffer<char>& file) {
    return SegmentFile{name, {file.data(), file.size()}};
  };
  const SegmentReader reader(
      {named("version.bin", version), named("meta.smoosh", listing), named("00000.smoosh", columns)}, "fuzzed");
  reader.describe();
  reader.verify();
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> kTargets = {
      {"avro", avro},      {"delimited", delimited}, {"expression", expression},
      {"json", json_rows}, {"json_path", json_path}, {"segment", segment},
      {"spec", spec},      {"time", time_pattern}};
  return kTargets;
}

}  // namespace ovate
