#include "input/text/delimited_row.h"

#include "input/text/byte_scan.h"

namespace ovate {

SplitRow split_row(std::string_view text, std::string_view separator, bool quoting, bool pads_separators) {
  SplitRow row;
  QuoteState state = QuoteState::FieldStart;
  std::size_t start = 0;
  std::size_t at = 0;
  while (at < text.size() && row.fields.size() <= kMaxRowFields) {
    const bool is_separator = text[at] == separator[0] && text.substr(at).starts_with(separator);
    if (quoting) state = advance(state, text[at], is_separator || text[at] == '\n');
    if (state == QuoteState::FieldStart && text[at] == '\n') break;
    if (state == QuoteState::FieldStart && is_separator) {
      row.fields.push_back(text.substr(start, at - start));
      start = at += separator.size();
      if (pads_separators && text.substr(at).starts_with(' ')) ++at;
    } else {
      ++at;
    }
  }
  row.fields.push_back(without_line_ending(text.substr(start, at - start)));
  row.bytes = std::min(at + 1, text.size());
  return row;
}

std::optional<std::string> unquote(std::string_view field) {
  while (field.ends_with(' ')) field.remove_suffix(1);
  if (field.size() < 2 || !field.ends_with('"')) return std::nullopt;
  field = field.substr(1, field.size() - 2);
  const bool spans_lines = field.find('\n') != std::string_view::npos;
  std::string value;
  for (std::size_t quote = 0; (quote = field.find('"')) != std::string_view::npos;) {
    const bool is_doubled = field.substr(quote + 1).starts_with('"');
    if (!is_doubled && spans_lines) return std::nullopt;
    value += field.substr(0, quote + 1);
    field.remove_prefix(quote + (is_doubled ? 2 : 1));
  }
  return value += field;
}

std::vector<std::string> field_texts(const SplitRow& row, bool quoting) {
  std::vector<std::string> texts;
  for (const std::string_view field : row.fields) {
    texts.push_back((quoting && field.starts_with('"') ? unquote(field) : std::nullopt).value_or(std::string(field)));
  }
  return texts;
}

}  // namespace ovate
