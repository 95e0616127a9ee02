#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"

namespace ovate {

/// Some of a segment's rows, as one bit for each. Stored bitmaps of either kind are read into it.
class RowSet {
 public:
  /// None of `rows` rows.
  explicit RowSet(std::size_t rows = 0) : rows_(rows), words_((rows + 63) / 64, 0) {}

  std::size_t rows() const { return rows_; }
  bool contains(std::size_t row) const { return (words_[row / 64] >> (row % 64) & 1) != 0; }
  void add(std::size_t row) { words_[row / 64] |= std::uint64_t{1} << (row % 64); }
  void add_range(std::size_t begin, std::size_t end);
  /// Adds row 64 * word + b for each bit b that is set.
  void add_word(std::size_t word, std::uint64_t bits) { words_[word] |= bits; }

  /// Both sets must be over the same rows.
  RowSet& operator&=(const RowSet& other);
  RowSet& operator|=(const RowSet& other);
  void invert();

  /// How many of the rows from `begin` up to `end` are in the set.
  std::size_t count(std::size_t begin, std::size_t end) const;
  /// Those rows, ascending, each less `begin`.
  Buffer<std::uint32_t> list(std::size_t begin, std::size_t end) const;

 private:
  std::size_t rows_;
  Buffer<std::uint64_t> words_;
};

}  // namespace ovate
