#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "input/flattener.h"
#include "input/text/any_json_row.h"
#include "input/text/byte_scan.h"
#include "input/text/delimited_row.h"
#include "input/text/flat_json_row.h"
#include "input/text/lenient_json.h"
#include "input/text/row_parser.h"

namespace ovate {
namespace {

/// After a row that is not flat, this many more go straight to simdjson.
constexpr int kRowsBeforeTryingFlatAgain = 8;

/// The object at the start of `text`, by its braces, or as much as there is of it.
std::string_view first_object(std::string_view text, bool may_span_lines) {
  JsonNesting nesting;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' && !may_span_lines) return text.substr(0, at);
    if (nesting.advance(text[at])) return text.substr(0, at + 1);
  }
  return text;
}

std::string_view first_line(std::string_view text) {
  return without_line_ending(text.substr(0, first_line_bytes(text)));
}

/// Finds the rows of a JSON text, and gives each to the quickest reader that can take it.
class JsonParser final : public RowParser {
 public:
  JsonParser(const InputFormat& format, const FieldSelection& fields, Job& job)
      : job_(job),
        features_(JsonFeatures::named(format.json_features)),
        flattener_(format.flatten, fields, Flattener::Reader::FollowsKeys),
        scalars_(features_.non_numbers),
        columns_(flattener_.root_fields(), fields.discover_nested || format.keep_null_columns.value_or(false)),
        any_row_(scalars_, columns_, flattener_.root_fields().discover_nested) {}

  ParsedRows parse(RowText& text) override {
    ParsedRows parsed;
    parsed.texts.reserve(kMaxBatchRows);
    may_span_lines_ = text.layout.row_end == TextLayout::RowEnd::ClosingBrace;
    while (!columns_.is_full() && parsed.unparseable.size() < kMaxBatchRows && skip_to_row(text.rest)) {
      std::string fault;
      const std::string_view row = read_row(text.rest, fault);
      text.rest.remove_prefix(row.size());
      if (fault.empty()) {
        if (follows_row_ && !may_span_lines_) note_several_on_line();
        columns_.keep_row();
        parsed.texts.push_back(row);
      } else {
        parsed.unparseable.push_back({row, std::move(fault)});
      }
      follows_row_ = true;
    }
    if (std::exchange(scalars_.saw_big_integer, false))
      job_.note_correction("kept every digit of whole numbers beyond 64 bits");
    using Owners = std::pair<std::shared_ptr<const void>, Arena>;
    parsed.rows =
        flattener_.apply(columns_.finish(std::make_shared<Owners>(text.owner, std::exchange(scalars_.arena, {}))));
    return parsed;
  }

 private:
  /// Passes over what may stand between rows, and returns whether one follows.
  bool skip_to_row(std::string_view& rest) {
    for (; !rest.empty(); rest.remove_prefix(1)) {
      const char byte = rest[0];
      if (byte == '\n') {
        follows_row_ = false;
      } else if (((byte == '/' && features_.comments) || (byte == '#' && features_.yaml_comments)) &&
                 to_standard_json(first_line(rest), features_).empty()) {
        rest.remove_prefix(first_line(rest).size() - 1);
      } else if (byte != ' ' && byte != '\r' && byte != '\t' && !(byte == ',' && (follows_row_ || may_span_lines_)) &&
                 !(may_span_lines_ && (byte == '[' || byte == ']'))) {
        return true;
      }
    }
    return false;
  }

  /// Returns the text that the row took up, and sets `fault` if it is a bad one.
  std::string_view read_row(std::string_view rest, std::string& fault) {
    if (rest[0] != '{') {
      const std::string_view junk = may_span_lines_ ? rest.substr(0, rest.find_first_of(",]\n")) : first_line(rest);
      fault = text("expected a JSON object, found {}", quoted_excerpt(junk));
      return junk;
    }
    if (rows_until_flat_ > 0) {
      --rows_until_flat_;
    } else if (const char* end = read_flat_json_row(rest.data(), may_span_lines_, scalars_, columns_)) {
      return {rest.data(), end};
    } else {
      columns_.drop_row();
      rows_until_flat_ = kRowsBeforeTryingFlatAgain;
    }
    // Trying the whole line saves looking for the closing brace, but only once for each line.
    const bool tries_line = !may_span_lines_ && !follows_row_;
    const std::string_view row = tries_line ? first_line(rest) : first_object(rest, may_span_lines_);
    fault = read_leniently(row);
    if (fault.empty() || may_span_lines_) return row;
    const std::string_view object = first_object(row, false);
    if (object.size() == row.size() || !read_leniently(object).empty()) return first_line(rest);
    fault.clear();
    return object;
  }

  std::string read_leniently(std::string_view row) {
    std::string fault = any_row_.read(row);
    if (fault.empty()) return fault;
    columns_.drop_row();
    const std::string_view standard = scalars_.arena.copy(to_standard_json(row, features_) + '\n');
    fault = any_row_.read(standard);
    if (!fault.empty()) columns_.drop_row();
    return fault;
  }

  void note_several_on_line() {
    if (!std::exchange(noted_several_on_line_, true)) job_.note_correction("read several JSON objects from one line");
  }

  Job& job_;
  const JsonFeatures features_;
  Flattener flattener_;
  JsonScalars scalars_;
  JsonColumns columns_;
  AnyJsonRow any_row_;

  bool may_span_lines_ = false;
  /// Another row has come before on this line.
  bool follows_row_ = false;
  bool noted_several_on_line_ = false;
  int rows_until_flat_ = 0;
};

}  // namespace

std::unique_ptr<RowParser> make_json_parser(const InputFormat& format, const FieldSelection& fields, Job& job) {
  return std::make_unique<JsonParser>(format, fields, job);
}

}  // namespace ovate
