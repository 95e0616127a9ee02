#include "task/load/table_shape.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/strings.h"
#include "input/text/delimited_row.h"
#include "input/text/header.h"
#include "task/load/number_spelling.h"
#include "task/load/time_formats.h"

namespace ovate {
namespace {

constexpr std::size_t kSampleRows = 200;
/// Where several fit equally well, the earlier is the less likely to be part of a value.
constexpr std::string_view kSeparators = "\t;|,";

struct Row {
  std::size_t offset = 0;
  std::vector<std::string> cells;
  /// How many cells are not blank.
  std::size_t filled = 0;
};

struct Sample {
  char separator = ',';
  std::vector<Row> rows;
  /// The most common number of cells, and how many rows have it.
  std::size_t width = 1;
  std::size_t agreeing = 0;
  bool has_quoted_cells = false;
  bool has_stray_quotes = false;

  auto fitness() const { return std::tuple(width > 1, agreeing, separator == '\t', width); }
};

/// Leaves out blank rows.
Sample sample_of(std::string_view head, char separator, bool quoting) {
  Sample sample{.separator = separator};
  std::map<std::size_t, std::size_t> rows_by_width;
  for (std::size_t offset = 0; offset < head.size() && sample.rows.size() < kSampleRows;) {
    const SplitRow split = split_row(head.substr(offset), {&separator, 1}, quoting);
    Row row{std::exchange(offset, offset + split.bytes), field_texts(split, quoting)};
    for (const std::string_view field : split.fields) {
      if (field.starts_with('"')) (unquote(field) ? sample.has_quoted_cells : sample.has_stray_quotes) = true;
    }
    for (std::string& cell : row.cells) {
      cell = std::string(trim(cell));
      row.filled += std::size_t{!cell.empty()};
    }
    if (row.filled == 0) continue;
    if (row.cells.size() > 1) ++rows_by_width[row.cells.size()];
    sample.rows.push_back(std::move(row));
  }
  for (const auto& [width, rows] : rows_by_width) {
    if (rows >= sample.agreeing) std::tie(sample.width, sample.agreeing) = std::pair(width, rows);
  }
  // A few commas in a single column of text separate nothing.
  if (sample.agreeing < 2 && sample.rows.size() > 4) sample.width = 1;
  return sample;
}

/// Tells headers and titles from rows by the columns in which the later rows hold numbers or times.
class RowJudge {
 public:
  explicit RowJudge(const Sample& sample) : width_(sample.width) {
    const std::span<const Row> later = std::span(sample.rows).subspan(sample.rows.size() / 2);
    for (std::size_t column = 0; column < width_; ++column) {
      std::map<Content, std::size_t> counts;
      for (const Row& row : later.last(std::min<std::size_t>(later.size(), 20))) ++counts[content(row, column)];
      if (counts[Content::Time] + counts[Content::Number] > counts[Content::Word]) typed_columns_.push_back(column);
    }
  }

  bool can_tell() const { return !typed_columns_.empty(); }
  bool is_wide(const Row& row) const {
    return row.filled * 2 >= width_ && (row.filled > 1 || width_ == 1 || row.cells[0].empty());
  }
  bool may_be_header(const Row& row) const {
    return is_wide(row) && count(row, Content::Word) > 0 && count(row, Content::Time) == 0;
  }
  bool may_be_title(const Row& row) const { return !is_wide(row) || row.filled < width_; }
  bool is_data(const Row& row) const {
    return count(row, Content::Word) == 0 && count(row, Content::Null) < typed_columns_.size();
  }

 private:
  enum class Content : std::uint8_t { Null, Number, Time, Word };

  static Content content(const Row& row, std::size_t column) {
    const Spellings spelling = column < row.cells.size() ? spelling_of(row.cells[column]) : Spellings{kBlank};
    if ((spelling & (kBlank | kNullMarker)) != 0) return Content::Null;
    if (spelling != kText) return Content::Number;
    return looks_like_time(row.cells[column]) ? Content::Time : Content::Word;
  }

  std::size_t count(const Row& row, Content wanted) const {
    return std::ranges::count_if(typed_columns_, [&](std::size_t column) { return content(row, column) == wanted; });
  }

  std::size_t width_;
  std::vector<std::size_t> typed_columns_;
};

/// The fullest of the rows that may be a header, above the first that is surely data. Null if there is none.
const Row* find_header(const Sample& sample) {
  const RowJudge judge(sample);
  const Row* header = nullptr;
  for (const Row& row : std::span(sample.rows).first(std::min(sample.rows.size(), kHeaderSearchLines))) {
    if (!judge.can_tell() && judge.is_wide(row) && row.cells.size() >= sample.width) return &row;
    if (judge.may_be_header(row)) {
      if (header == nullptr || (row.filled > header->filled && header->filled < sample.width)) header = &row;
    } else if (!judge.may_be_title(row) || judge.is_data(row)) {
      break;
    }
  }
  return header;
}

}  // namespace

TableShape find_table_shape(std::string_view head) {
  Sample best;
  for (const char separator : kSeparators) {
    Sample sample = sample_of(head, separator, true);
    if (best.rows.empty() || sample.fitness() > best.fitness()) best = std::move(sample);
  }
  if (best.width == 1) best = sample_of(head, ',', true);
  // Tab-separated files mostly take quotes as they are, but spreadsheets quote there too.
  const bool quoting = best.separator != '\t' || (best.has_quoted_cells && !best.has_stray_quotes);
  if (!quoting) best = sample_of(head, '\t', false);

  const Row* header = find_header(best);
  TableShape shape{.separator = best.separator, .quoting = quoting, .has_header = header != nullptr};
  if (header != nullptr) {
    shape.title_lines = std::ranges::count(head.substr(0, header->offset), '\n');
    shape.names = header->cells;
  } else {
    for (const Row& row : best.rows) shape.names.resize(std::max(shape.names.size(), row.cells.size()));
  }
  for (std::size_t column = 0; column < shape.names.size(); ++column) {
    if (shape.names[column].empty()) shape.names[column] = default_column_name(column);
  }
  return shape;
}

}  // namespace ovate
