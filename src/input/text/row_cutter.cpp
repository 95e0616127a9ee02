#include "input/text/row_cutter.h"

#include "base/error.h"
#include "input/text/delimited_row.h"

namespace ovate {

using RowEnd = TextLayout::RowEnd;

/// What can be known of a block without those before it.
struct RowCutter::Survey {
  std::size_t newlines = 0;
  /// The length of the first line. The other two hold if a row ends there.
  std::size_t first_line_end = 0;
  std::size_t last_row_end = 0;
  QuoteState quotes = QuoteState::FieldStart;
};

RowCutter::RowCutter(std::string name, TextLayout layout, std::uint64_t first_line, std::size_t max_row_bytes)
    : name_(std::move(name)),
      layout_(std::move(layout)),
      max_row_bytes_(max_row_bytes),
      unfinished_line_(first_line),
      next_block_line_(first_line) {}

RowCutter::Survey RowCutter::survey(std::string_view text) const {
  Survey found{.newlines = count_newlines(text)};
  if (found.newlines == 0 || layout_.row_end == RowEnd::ClosingBrace) return found;
  found.first_line_end = first_line_bytes(text);
  found.last_row_end = text.rfind('\n') + 1;
  if (layout_.has_quoting()) {
    const bool has_quotes = text.find('"', found.first_line_end) != std::string_view::npos;
    const std::size_t from = has_quotes ? found.first_line_end : found.last_row_end;
    found.last_row_end = from + last_csv_row_end(text.substr(from), layout_.separator[0], found.quotes);
  }
  return found;
}

std::size_t RowCutter::last_row_end(std::string_view text, const Survey& survey) {
  if (layout_.row_end == RowEnd::Newline) return survey.last_row_end;
  if (layout_.row_end == RowEnd::ClosingBrace) return last_json_row_end(text, nesting_);
  QuoteState state = quotes_;
  if (last_csv_row_end(text.substr(0, survey.first_line_end), layout_.separator[0], state) == 0) {
    return last_csv_row_end(text, layout_.separator[0], quotes_);
  }
  quotes_ = survey.quotes;
  return survey.last_row_end;
}

void RowCutter::check_length(std::size_t row_bytes) const {
  if (row_bytes <= max_row_bytes_) return;
  fail("{}, line {}: the row is longer than {} bytes, which is the limit{}", name_, unfinished_line_, max_row_bytes_,
       quotes_ == QuoteState::InQuotes ? "; is a quote never closed?" : "");
}

/// A single last line that is cut short is left to the parser, as one bad row. More could hide any number of rows.
void RowCutter::check_ending(std::string_view last_row) const {
  if (nesting_.objects > 0 || nesting_.arrays > 0 || nesting_.in_string) {
    fail("{}, line {}: the JSON from here on is never closed; is the file truncated?", name_, unfinished_line_);
  }
  if (quotes_ == QuoteState::InQuotes && first_line_bytes(last_row) < last_row.size()) {
    fail("{}, line {}: a quote is never closed", name_, unfinished_line_);
  }
}

void RowCutter::put_unfinished_row_before(TextBlock& block) {
  if (unfinished_.size() <= block.begin) {
    block.begin -= unfinished_.size();
    std::ranges::copy(unfinished_, block.buffer.begin() + block.begin);
    unfinished_.clear();
  } else {
    unfinished_.append(block.text());
    block.buffer = std::exchange(unfinished_, {});
    block.begin = 0;
  }
}

std::optional<TextBlock> RowCutter::cut(std::uint64_t turn, TextBlock block) {
  const Survey found = survey(block.text());
  std::unique_lock lock(mutex_);
  turn_ended_.wait(lock, [&] { return turn_ == turn || failure_; });
  if (failure_) std::rethrow_exception(failure_);

  const std::size_t end = last_row_end(block.text(), found);
  const std::size_t tail_bytes = block.text().size() - end;
  check_length(unfinished_.size() + (end == 0 ? tail_bytes : 0));
  next_block_line_ += found.newlines;
  unreported_bytes_ += block.file_bytes;
  std::optional<TextBlock> rows;
  if (end == 0 && !block.is_last) {
    unfinished_.append(block.text());
  } else {
    put_unfinished_row_before(block);
    const std::string_view tail =
        block.text().substr(block.text().size() - (end == 0 ? block.text().size() : tail_bytes));
    block.first_line = std::exchange(unfinished_line_, next_block_line_ - count_newlines(tail));
    block.file_bytes = std::exchange(unreported_bytes_, 0);
    if (block.is_last) {
      check_ending(tail);
    } else {
      unfinished_.append(tail);
      block.buffer.resize(block.buffer.size() - tail.size());
    }
    rows = std::move(block);
  }
  ++turn_;
  lock.unlock();
  turn_ended_.notify_all();

  if (rows) {
    if (!rows->text().empty() && !rows->text().ends_with('\n')) rows->buffer.push_back('\n');
    rows->buffer.push_back('\0');
    rows->buffer.pop_back();
  }
  return rows;
}

void RowCutter::abandon(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  turn_ended_.notify_all();
}

}  // namespace ovate
