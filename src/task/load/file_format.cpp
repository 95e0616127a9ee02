#include "task/load/file_format.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "input/binary/binary_kind.h"
#include "input/text/delimited_row.h"
#include "input/text/file_contents.h"
#include "input/text/text_layout.h"
#include "task/load/table_shape.h"

namespace ovate {
namespace {

using Kind = InputFormat::Kind;

constexpr std::size_t kKindBytes = 1024;
constexpr std::size_t kShapeBytes = std::size_t{1} << 20;

constexpr std::array kTypes{"json", "csv", "tsv", "regex", "parquet", "orc", "avro_ocf", "arrow"};
constexpr std::array kTitles{"JSON", "delimited text", "delimited text", "text", "Parquet", "ORC", "Avro", "Arrow IPC"};

const char* title_of(Kind kind) { return kTitles[static_cast<std::size_t>(kind)]; }

struct Head {
  std::string bytes;
  bool is_whole = true;
  bool is_plain = true;
};

Head read_head(const SourceFile& file, std::size_t size, const Job& job) {
  FileContents contents(file.open(job), file.name);
  Head head{.is_plain = contents.is_plain()};
  for (std::optional<NamedStream> text; head.bytes.empty() && (text = contents.next());) {
    head.bytes.resize(size);
    head.bytes.resize(text->stream->read(head.bytes));
    head.is_whole = head.bytes.size() < size;
  }
  return head;
}

/// Csv stands for all delimited text. Nothing for a file of blank lines.
std::optional<Kind> kind_of(const SourceFile& file, const Job& job) {
  const Head head = read_head(file, kKindBytes, job);
  if (const auto kind = binary_kind(head.bytes)) {
    if (!head.is_plain) refuse("{} is {} inside a compressed file: decompress it first", file.name, title_of(*kind));
    return kind;
  }
  const std::string_view text = trim(std::string_view(head.bytes).substr(check_text_start(head.bytes, file.name)));
  if (text.empty()) return std::nullopt;
  const std::string_view item = trim(text.substr(1));
  const bool is_array = text[0] == '[' && (item.starts_with('{') || item.starts_with(']'));
  const bool is_object = text[0] == '{' && (item.starts_with('"') || item.starts_with('}'));
  // A first line that is no JSON is then reported as a bad row, which says more than reading all of it as CSV would.
  const bool is_second_line_object = text.substr(first_line_bytes(text)).starts_with("{\"");
  return is_array || is_object || (is_second_line_object && text.find(',') > first_line_bytes(text)) ? Kind::Json
                                                                                                     : Kind::Csv;
}

FileFormat delimited_format(const SourceFile& file, bool is_only_file, const Job& job) {
  Head head = read_head(file, kShapeBytes, job);
  head.bytes.erase(0, check_text_start(head.bytes, file.name));
  if (head.bytes.find('\n') == std::string::npos) std::ranges::replace(head.bytes, '\r', '\n');
  if (!head.is_whole) head.bytes.erase(std::min(head.bytes.rfind('\n'), head.bytes.size()));
  check_utf8(head.bytes.substr(0, head.is_whole ? head.bytes.size() : head.bytes.rfind('\n') + 1), file.name, 1);
  TableShape shape = find_table_shape(head.bytes);

  FileFormat found{
      .format = {.kind = shape.quoting ? Kind::Csv : Kind::Tsv, .delimiter = std::string(1, shape.separator)}};
  found.format.find_columns_from_header = shape.has_header;
  // Titles may differ from file to file. The reader then finds each header by its names.
  found.format.skip_header_rows = is_only_file ? static_cast<std::int64_t>(shape.title_lines) : 0;
  if (!shape.has_header) found.format.columns = shape.names;
  found.columns = std::move(shape.names);
  return found;
}

}  // namespace

Value FileFormat::to_json() const {
  Value json = Value::object({{"type", kTypes[static_cast<std::size_t>(format.kind)]}});
  for (const std::string& feature : format.json_features) json.set("featureSpec", Value::object({{feature, true}}));
  if (format.kind != Kind::Csv && format.kind != Kind::Tsv) return json;
  if (format.delimiter != (format.kind == Kind::Csv ? "," : "\t")) json.set("delimiter", format.delimiter);
  json.set("findColumnsFromHeader", format.find_columns_from_header);
  if (format.skip_header_rows > 0) json.set("skipHeaderRows", format.skip_header_rows);
  if (!format.columns.empty()) json.set("columns", format.columns);
  return json;
}

std::string FileFormat::describe() const {
  if (format.kind != Kind::Csv && format.kind != Kind::Tsv) return title_of(format.kind);
  const char separator = format.delimiter[0];
  const char* name = separator == ',' ? "commas" : separator == ';' ? "semicolons" : separator == '|' ? "bars" : "tabs";
  if (!format.find_columns_from_header) return text("text separated by {}, with no header", name);
  if (format.skip_header_rows == 0) return text("text separated by {}, with a header", name);
  return text("text separated by {}, with a header on line {}", name, format.skip_header_rows + 1);
}

FileFormat find_file_format(const std::vector<SourceFile>& files, const Job& job) {
  std::vector<std::optional<Kind>> kinds(files.size());
  parallel_for(files.size(), [&](std::size_t index) {
    job.check_cancelled();
    kinds[index] = kind_of(files[index], job);
  });
  const std::size_t first =
      std::ranges::find_if(kinds, [](const auto& kind) { return kind.has_value(); }) - kinds.begin();
  if (first == files.size()) fail("{} holds no rows", files.front().name);
  const Kind kind = *kinds[first];
  for (std::size_t index = first; index < files.size(); ++index) {
    if (kinds[index].value_or(kind) == kind) continue;
    refuse("{} is {}, but {} is {}: load them one after the other", files[first].name, title_of(kind),
           files[index].name, title_of(*kinds[index]));
  }
  // Python writes NaN into JSON unless it is told not to.
  if (kind == Kind::Json) return {{.json_features = {"ALLOW_NON_NUMERIC_NUMBERS"}}};
  return kind == Kind::Csv ? delimited_format(files[first], files.size() == 1, job) : FileFormat{{.kind = kind}};
}

}  // namespace ovate
