#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "input/text/byte_scan.h"
#include "input/text/text_layout.h"

namespace ovate {

/// A stretch of a text, in a buffer with room before it for the end of the previous stretch.
struct TextBlock {
  static constexpr std::size_t kHeadroom = 4096;

  Buffer<char> buffer;
  std::size_t begin = 0;
  /// How much of its file this accounts for.
  std::uint64_t file_bytes = 0;
  bool is_last = false;
  /// Set by RowCutter.
  std::uint64_t first_line = 0;

  static TextBlock empty() { return {Buffer<char>(kHeadroom), kHeadroom}; }
  std::string_view text() const { return {buffer.data() + begin, buffer.size() - begin}; }
};

/// Turns the blocks of one text, which threads read at once and which end anywhere, into blocks of whole rows.
///
/// Whether a newline ends a row depends on every byte before it, so the blocks take turns: each receives the state and
/// the unfinished row of the one before, and leaves its own. A turn is short, since a block is scanned beforehand on
/// the assumption that its first newline ends a row. The turn checks that, and scans again only if it does not hold.
class RowCutter {
 public:
  RowCutter(std::string name, TextLayout layout, std::uint64_t first_line, std::size_t max_row_bytes);

  const std::string& name() const { return name_; }
  const TextLayout& layout() const { return layout_; }

  /// Waits until the blocks before number `turn` are cut. Gives nothing if no row ends in this one and it is not the
  /// last. Rows end with a newline, and a zero byte follows the last.
  std::optional<TextBlock> cut(std::uint64_t turn, TextBlock block);
  /// Makes every other call of cut() throw `failure`. Call it if a block cannot be read or cut.
  void abandon(std::exception_ptr failure);

 private:
  struct Survey;

  Survey survey(std::string_view text) const;
  std::size_t last_row_end(std::string_view text, const Survey& survey);
  void check_ending(std::string_view last_row) const;
  void check_length(std::size_t row_bytes) const;
  void put_unfinished_row_before(TextBlock& block);

  const std::string name_;
  const TextLayout layout_;
  const std::size_t max_row_bytes_;

  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::exception_ptr failure_;
  std::uint64_t turn_ = 0;

  Buffer<char> unfinished_;
  std::uint64_t unfinished_line_;
  std::uint64_t next_block_line_;
  std::uint64_t unreported_bytes_ = 0;
  QuoteState quotes_ = QuoteState::FieldStart;
  JsonNesting nesting_;
};

}  // namespace ovate
