#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Delimited text, one row at a time: for headers, samples and unusual rows.

namespace ovate {

struct SplitRow {
  /// As they stand, with their quotes.
  std::vector<std::string_view> fields;
  /// With the line ending, if there is one.
  std::size_t bytes = 0;
};

/// The first row of `text`. With `quoting`, the separator must be one byte. Stops short after kMaxRowFields fields.
/// With `pads_separators`, a quote may follow one space.
SplitRow split_row(std::string_view text, std::string_view separator, bool quoting, bool pads_separators = false);

/// What a field that begins with a quote stands for, or nothing if it does not end with one. On a single line, quotes
/// inside that are not doubled stand for themselves, as they do in Druid.
std::optional<std::string> unquote(std::string_view field);

/// The row's fields with their quotes removed, where they are well-formed.
std::vector<std::string> field_texts(const SplitRow& row, bool quoting);

/// `line` without a final LF or CRLF.
inline std::string_view without_line_ending(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// The length of the first line of `text`, with its newline.
inline std::size_t first_line_bytes(std::string_view text) {
  const std::size_t newline = text.find('\n');
  return newline == std::string_view::npos ? text.size() : newline + 1;
}

}  // namespace ovate
