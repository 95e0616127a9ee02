#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

// The loops that look at every byte of a text, 64 at a time. Each may read kBufferPadding bytes past its text.

namespace ovate {

std::size_t count_newlines(std::string_view text);

/// Where a reader of CSV stands. A quote counts only in a field that begins with one. Such a field ends at the first
/// separator or newline after an even number of quotes.
enum class QuoteState : std::uint8_t { FieldStart, InBareField, InQuotes, AfterQuotes };

/// The state after one more byte. `is_boundary` says that it is the separator or a newline.
constexpr QuoteState advance(QuoteState state, char byte, bool is_boundary) {
  if (state == QuoteState::InQuotes) return byte == '"' ? QuoteState::AfterQuotes : state;
  if (is_boundary) return QuoteState::FieldStart;
  if (byte == '"' && state != QuoteState::InBareField) return QuoteState::InQuotes;
  return state == QuoteState::FieldStart ? QuoteState::InBareField : state;
}

/// The length of `text` up to and including its last newline outside quotes, or 0. Advances `state` over all of it.
std::size_t last_csv_row_end(std::string_view text, char separator, QuoteState& state);

/// Where the fields and rows of a delimited text begin.
struct FieldIndex {
  /// 0, and then the offset just past each separator or newline outside quotes.
  Buffer<std::uint32_t> field_starts;
  /// For each row, and for the end of the last, an index into field_starts.
  Buffer<std::uint32_t> row_starts;
  bool has_quotes = false;
  bool has_quoted_newlines = false;

  std::size_t rows() const { return row_starts.size() - 1; }
};

inline constexpr std::size_t kMaxRowFields = 1'000'000;

/// Indexes the first rows of `text`, which ends with a newline: about `enough_rows`, or all. It indexes no row only if
/// the first has more than kMaxRowFields fields.
void index_fields(std::string_view text, char separator, bool quoting, std::size_t enough_rows, FieldIndex& index);

/// Where a reader of JSON stands. Rows are the outermost objects, and `arrays` counts the brackets around them.
struct JsonNesting {
  std::int64_t objects = 0;
  std::int64_t arrays = 0;
  bool in_string = false;
  bool after_backslash = false;

  /// Returns whether the byte ends a row.
  constexpr bool advance(char byte) {
    if (in_string) {
      in_string = after_backslash || byte != '"';
      after_backslash = !after_backslash && byte == '\\';
      return false;
    }
    in_string = byte == '"';
    if (objects == 0) arrays += int{byte == '['} - int{byte == ']'};
    objects += int{byte == '{'};
    if (byte != '}' || objects == 0) return false;
    return --objects == 0;
  }
};

/// The length of `text` up to and including the last brace that ends a row, or 0. Advances `nesting` over all of it.
std::size_t last_json_row_end(std::string_view text, JsonNesting& nesting);

}  // namespace ovate
