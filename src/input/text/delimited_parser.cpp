#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "input/text/byte_scan.h"
#include "input/text/delimited_row.h"
#include "input/text/row_parser.h"
#include "input/text/short_scan.h"
#include "input/text/text_cells.h"

namespace ovate {
namespace {

constexpr std::string_view kMalformedQuotes = "a quoted field does not end with its closing quote";

/// Whether a field that begins with a quote has just one more, at its end.
bool is_simply_quoted(std::string_view field) {
  for (std::size_t at = 1; at < field.size(); at += SixteenBytes::kSize) {
    const std::uint32_t quotes = SixteenBytes(field.data() + at).equal_to('"');
    if (quotes != 0) return at + std::countr_zero(quotes) == field.size() - 1;
  }
  return false;
}

bool is_blank(std::string_view field) { return trim(field).empty() || field == "\"\""; }

void remove_padding(std::span<std::string_view> cells) {
  for (std::string_view& cell : cells) {
    if (cell.starts_with(' ')) cell = cell.size() == 1 ? std::string_view() : cell.substr(1);
  }
}

/// Finds all separators first, and then cuts out one column at a time, in a loop with no branch. A row that has not
/// just the header's number of fields is split on its own.
class DelimitedParser final : public RowParser {
 public:
  DelimitedParser(const InputFormat& format, const FieldSelection& fields, Job& job)
      : format_(format), skips_empty_rows_(!fields.time_is_optional), job_(job) {}

  ParsedRows parse(RowText& text) override {
    ParsedRows parsed;
    const TextLayout& layout = text.layout;
    const std::size_t enough_rows = batch_rows_for(layout.width);
    const bool quoting = layout.has_quoting() && has_quote(text.rest);
    index_fields(text.rest, layout.separator.back(), quoting, enough_rows, index_);
    if (index_.rows() == 0) return unindexed_row(text);
    text_ = text.rest.substr(0, index_.field_starts.back());
    text.rest.remove_prefix(text_.size());
    if (text.rest.empty()) quote_search_ = {};

    pick_rows(layout, parsed);
    parsed.rows.rows = parsed.texts.size();
    const bool may_hold_lists = text_.find(format_.list_delimiter) != std::string_view::npos;
    malformed_rows_.clear();
    for (const TextLayout::Field& field : layout.fields) {
      auto cells = std::make_shared<StringTable>(StringTable{.padded = true, .untyped = true, .owner = text.owner});
      cut_column(field.position, layout, cells->entries);
      if (layout.pads_separators && field.position > 0) remove_padding(cells->entries);
      if (quoting) remove_quotes(*cells);
      parsed.rows.columns.push_back({field.name, column_of_cells(std::move(cells), may_hold_lists, format_, job_)});
    }
    if (!malformed_rows_.empty()) reject_malformed_rows(parsed);
    return parsed;
  }

 private:
  /// Searches each block once, not once for each batch.
  bool has_quote(std::string_view rest) {
    if (!quote_search_) quote_search_ = rest.find('"') != std::string_view::npos;
    return *quote_search_;
  }

  ParsedRows unindexed_row(RowText& text) {
    const std::string_view row = std::exchange(text.rest, {});
    quote_search_ = {};
    if (index_.has_quotes && first_line_bytes(row) == row.size()) {
      return {.unparseable = {{without_line_ending(row), std::string(kMalformedQuotes)}}};
    }
    return {.unparseable = {
                {row, ovate::text("the row has more than {} fields, which is the limit", kMaxRowFields), true}}};
  }

  /// Sets row_fields_ and the texts of the rows.
  void pick_rows(const TextLayout& layout, ParsedRows& parsed) {
    const std::size_t rows = index_.rows();
    const bool all_are_unusual = !layout.defect.empty() || layout.separator.size() > 1;
    const std::size_t header_size = layout.header_line.size();
    const std::size_t width = layout.width;
    row_fields_.resize(rows);
    parsed.texts.resize(rows);
    std::size_t kept = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint32_t first = index_.row_starts[row];
      const std::uint32_t next = index_.row_starts[row + 1];
      const char* begin = text_.data() + index_.field_starts[first];
      const char* end = text_.data() + index_.field_starts[next] - 1;
      const std::string_view line(begin, end > begin && end[-1] == '\r' ? end - 1 : end);
      const bool fits = next - first == width || (next - first > width && layout.allows_longer_rows);
      const bool may_be_blank = line.size() < width || *begin == ' ' || (*begin == '"' && line.size() < 3 * width);
      const bool is_unusual = !fits || all_are_unusual || may_be_blank ||
                              (line.size() == header_size && line == layout.header_line) ||
                              (index_.has_quoted_newlines && line.find('\n') != std::string_view::npos);
      if (is_unusual) [[unlikely]] {
        if (!accept_unusual_row(line, layout, parsed)) continue;
        if (!fits || all_are_unusual) first = index_again(line, layout);
      }
      row_fields_[kept] = first;
      parsed.texts[kept++] = line;
    }
    row_fields_.resize(kept);
    parsed.texts.resize(kept);
  }

  /// Leaves the row's fields in split_. Where it says no, the row is blank or has been reported.
  bool accept_unusual_row(std::string_view line, const TextLayout& layout, ParsedRows& parsed) {
    if (line.empty() && noted_blank_) return false;  // Spares a flood of them the cost of splitting.
    split_ = split_row(line, layout.separator, layout.has_quoting(), layout.pads_separators).fields;
    if (std::ranges::all_of(split_, is_blank) && (skips_empty_rows_ || split_.size() == 1)) {
      note_once(noted_blank_, "skipped blank lines, which Druid counts as unparseable");
      return false;
    }
    if (line == layout.header_line) {
      note_once(noted_header_, "skipped rows that repeat the header, which Druid counts as unparseable");
      return false;
    }
    const auto reject = [&](std::string reason, bool is_fatal = false) {
      parsed.unparseable.push_back({line, std::move(reason), is_fatal});
      return false;
    };
    if (line.find('\n') != std::string_view::npos) {
      const auto is_malformed = [](std::string_view field) { return field.starts_with('"') && !unquote(field); };
      if (std::ranges::any_of(split_, is_malformed)) return reject("a quote is not closed at the end of a field", true);
      note_once(noted_newline_, "kept line breaks inside quoted fields");
    }
    if (!layout.defect.empty()) return reject(layout.defect);
    if (layout.allows_longer_rows || split_.size() <= layout.width) return true;
    return std::all_of(split_.begin() + layout.width, split_.end(), is_blank) ||
           reject(text("the row has {} fields, but there are {} columns; is there an unquoted {} in a value?",
                       split_.size(), layout.width, quoted_excerpt(layout.separator)));
  }

  /// Adds just `width` fields to the index, of which those that the row lacks are empty.
  std::uint32_t index_again(std::string_view line, const TextLayout& layout) {
    const std::uint32_t first = index_.field_starts.size();
    std::uint32_t start = line.data() - text_.data();
    index_.field_starts.push_back(start);
    for (std::size_t i = 0; i < layout.width; ++i) {
      start += (i < split_.size() ? split_[i].size() : 0) + layout.separator.size();
      index_.field_starts.push_back(start);
    }
    return first;
  }

  void cut_column(std::size_t position, const TextLayout& layout, Buffer<std::string_view>& cells) const {
    cells.resize(row_fields_.size());
    std::string_view* cell = cells.data();
    const char* const text = text_.data();
    const std::uint32_t* const starts = index_.field_starts.data() + position;
    const std::uint32_t separator_size = layout.separator.size();
    for (const std::uint32_t first : row_fields_) {
      const std::size_t size = starts[first + 1] - starts[first] - separator_size;
      // Arithmetic, since a compiler would branch on what may be null in every other row.
      const auto address = reinterpret_cast<std::uintptr_t>(text + starts[first]) & -std::uintptr_t{size != 0};
      *cell++ = {std::bit_cast<const char*>(address), size};
    }
    if (position + 1 < layout.width) return;
    for (std::string_view& last : cells) {
      if (last.ends_with('\r')) last = last.size() == 1 ? std::string_view() : last.substr(0, last.size() - 1);
    }
  }

  void remove_quotes(StringTable& cells) {
    for (std::string_view& cell : cells.entries) {
      if (!cell.starts_with('"')) continue;
      if (is_simply_quoted(cell)) {
        cell = {cell.data() + 1, cell.size() - 2};
      } else if (const std::optional<std::string> value = unquote(cell)) {
        cell = cells.arena.copy(*value);
      } else {
        malformed_rows_.push_back(&cell - cells.entries.data());
      }
    }
  }

  void reject_malformed_rows(ParsedRows& parsed) {
    std::ranges::sort(malformed_rows_);
    Buffer<std::uint32_t> kept;
    for (std::uint32_t row = 0; row < parsed.rows.rows; ++row) {
      if (std::ranges::binary_search(malformed_rows_, row)) {
        parsed.unparseable.push_back({parsed.texts[row], std::string(kMalformedQuotes)});
      } else {
        parsed.texts[kept.size()] = parsed.texts[row];
        kept.push_back(row);
      }
    }
    parsed.texts.resize(kept.size());
    parsed.rows = take(parsed.rows, kept);
  }

  void note_once(bool& noted, const char* correction) {
    if (!std::exchange(noted, true)) job_.note_correction(correction);
  }

  const InputFormat& format_;
  /// Rows of nothing but separators, as spreadsheets leave them, unless they could be rows of nulls.
  const bool skips_empty_rows_;
  Job& job_;
  bool noted_blank_ = false;
  bool noted_header_ = false;
  bool noted_newline_ = false;

  std::optional<bool> quote_search_;
  std::string_view text_;
  FieldIndex index_;
  /// For each row of the batch, where its fields begin in index_.field_starts.
  Buffer<std::uint32_t> row_fields_;
  Buffer<std::uint32_t> malformed_rows_;
  std::vector<std::string_view> split_;
};

}  // namespace

std::unique_ptr<RowParser> make_delimited_parser(const InputFormat& format, const FieldSelection& fields, Job& job) {
  return std::make_unique<DelimitedParser>(format, fields, job);
}

}  // namespace ovate
