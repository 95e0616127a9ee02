#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"
#include "input/input.h"
#include "input/input_spec.h"

namespace ovate {

/// How many lines from the top a header is looked for.
inline constexpr std::size_t kHeaderSearchLines = 64;

/// What the first lines of a text tell about the rest.
struct TextLayout {
  enum class RowEnd : std::uint8_t { Newline, UnquotedNewline, ClosingBrace };

  RowEnd row_end = RowEnd::Newline;
  /// What comes before the first row: a byte order mark, skipped lines, a title, the header.
  std::size_t header_bytes = 0;

  // The rest is for delimited texts.
  std::string separator;
  struct Field {
    std::size_t position = 0;
    std::string name;
  };
  /// Those that the task reads, under its names for them.
  std::vector<Field> fields;
  std::size_t width = 0;
  /// Whether a row may have values past `width`.
  bool allows_longer_rows = false;
  /// A space follows each separator, and is no part of the value.
  bool pads_separators = false;
  /// A row with this text is the header again.
  std::string header_line;
  /// If not empty, why no row of this text can be read.
  std::string defect;

  bool has_quoting() const { return row_end == RowEnd::UnquotedNewline; }
};

/// `head` is the start of the text, or all of it if `is_whole`. Notes corrections on the job, and throws Error, with
/// `name`, for what is no text or has an ambiguous header.
TextLayout find_layout(std::string_view head, bool is_whole, const std::string& name, const InputFormat& format,
                       const FieldSelection& fields, Job& job);

/// The length of a UTF-8 byte order mark at the start of `head`, or 0. Throws Error, with `name`, if `head` is
/// recognizably something other than UTF-8 text.
std::size_t check_text_start(std::string_view head, const std::string& name);

/// Throws Error for the first invalid byte of `text`, which begins on line `first_line` of `name`.
void check_utf8(std::string_view text, const std::string& name, std::uint64_t first_line);

/// The columns, called `names`, that a task reads.
std::vector<TextLayout::Field> select_fields(const std::vector<std::string>& names, const FieldSelection& fields);

}  // namespace ovate
