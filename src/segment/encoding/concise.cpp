#include "segment/encoding/concise.h"

#include <optional>

namespace ovate::encoding {
namespace {

constexpr std::uint32_t kGroupRows = 31;
constexpr std::uint32_t kLiteral = 0x80000000;
constexpr std::uint32_t kFillsOnes = 0x40000000;
constexpr std::uint32_t kFullGroup = 0x7FFFFFFF;
constexpr int kFlippedShift = 25;

class WordWriter {
 public:
  explicit WordWriter(Buffer<char>& out) : out_(out) {}

  void add_group(std::uint32_t bits) { bits == kFullGroup ? add_fill(kFullGroup, 1) : push(kLiteral | bits); }

  /// `pattern` is an empty or a full group.
  void add_fill(std::uint32_t pattern, std::uint32_t groups) {
    const std::uint32_t fill = pattern & kFillsOnes;
    if (last_ && (*last_ & (kLiteral | kFillsOnes)) == fill) {
      *last_ += groups;
    } else if (const std::uint32_t odd = last_ ? *last_ ^ kLiteral ^ pattern : kLiteral;
               odd < kLiteral && (odd & (odd - 1)) == 0) {
      last_ = fill | static_cast<std::uint32_t>(std::bit_width(odd)) << kFlippedShift | groups;
    } else {
      push(groups == 1 ? kLiteral | pattern : fill | (groups - 1));
    }
  }

  void finish() { push(0); }

 private:
  void push(std::uint32_t word) {
    if (last_) store(out_.extend(4), swapped(*last_));
    last_ = word;
  }

  Buffer<char>& out_;
  /// Held back, because the next groups may join it.
  std::optional<std::uint32_t> last_;
};

void add_group(std::size_t first_row, std::uint32_t bits, RowSet& rows) {
  require(bits == 0 || first_row + std::bit_width(bits) <= rows.rows(), "a bitmap holds a row that the segment lacks");
  for (; bits != 0; bits &= bits - 1) rows.add(first_row + std::countr_zero(bits));
}

}  // namespace

void append_concise(std::span<const std::uint32_t> rows, Buffer<char>& out) {
  WordWriter words(out);
  std::uint32_t next_group = 0;
  for (std::size_t i = 0; i < rows.size();) {
    const std::uint32_t group = rows[i] / kGroupRows, first_row = group * kGroupRows;
    std::uint32_t bits = 0;
    for (; i < rows.size() && rows[i] - first_row < kGroupRows; ++i) bits |= 1U << (rows[i] - first_row);
    if (group > next_group) words.add_fill(0, group - next_group);
    words.add_group(bits);
    next_group = group + 1;
  }
  words.finish();
}

void read_concise(std::string_view bitmap, RowSet& rows) {
  std::size_t row = 0;
  for (ByteReader in(bitmap); !in.at_end();) {
    const std::uint32_t word = in.big32();
    if (word >= kLiteral) {
      add_group(std::exchange(row, row + kGroupRows), word & kFullGroup, rows);
      continue;
    }
    const std::uint32_t pattern = word >= kFillsOnes ? kFullGroup : 0,
                        flipped = (1U << (word >> kFlippedShift & 31)) >> 1;
    const std::size_t end = row + std::size_t{kGroupRows} * (word % (1U << kFlippedShift) + 1);
    add_group(row, pattern ^ flipped, rows);
    if (pattern != 0 && end > row + kGroupRows) {
      require(end <= rows.rows(), "a bitmap holds a row that the segment lacks");
      rows.add_range(row + kGroupRows, end);
    }
    row = end;
  }
}

}  // namespace ovate::encoding
