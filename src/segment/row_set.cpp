#include "segment/row_set.h"

#include <bit>

#include "base/error.h"

namespace ovate {
namespace {

/// Calls `visit(word, mask)` for each word that holds rows of the range, with the bits of those rows.
template <class Visit>
void for_each_word(std::size_t begin, std::size_t end, const Visit& visit) {
  if (begin >= end) return;
  const std::size_t last = (end - 1) / 64;
  std::uint64_t mask = ~std::uint64_t{0} << (begin % 64);
  for (std::size_t word = begin / 64; word < last; ++word) visit(word, std::exchange(mask, ~std::uint64_t{0}));
  visit(last, mask & (~std::uint64_t{0} >> (63 - (end - 1) % 64)));
}

}  // namespace

void RowSet::add_range(std::size_t begin, std::size_t end) {
  for_each_word(begin, end, [&](std::size_t word, std::uint64_t mask) { words_[word] |= mask; });
}

RowSet& RowSet::operator&=(const RowSet& other) {
  OVATE_CHECK(rows_ == other.rows_);
  std::transform(words_.begin(), words_.end(), other.words_.begin(), words_.begin(),
                 [](auto a, auto b) { return a & b; });
  return *this;
}

RowSet& RowSet::operator|=(const RowSet& other) {
  OVATE_CHECK(rows_ == other.rows_);
  std::transform(words_.begin(), words_.end(), other.words_.begin(), words_.begin(),
                 [](auto a, auto b) { return a | b; });
  return *this;
}

void RowSet::invert() {
  for_each_word(0, rows_, [&](std::size_t word, std::uint64_t mask) { words_[word] ^= mask; });
}

std::size_t RowSet::count(std::size_t begin, std::size_t end) const {
  std::size_t total = 0;
  for_each_word(begin, end, [&](std::size_t word, std::uint64_t mask) { total += std::popcount(words_[word] & mask); });
  return total;
}

Buffer<std::uint32_t> RowSet::list(std::size_t begin, std::size_t end) const {
  Buffer<std::uint32_t> rows(count(begin, end));
  std::uint32_t* next = rows.data();
  for_each_word(begin, end, [&](std::size_t word, std::uint64_t mask) {
    for (std::uint64_t bits = words_[word] & mask; bits != 0; bits &= bits - 1)
      *next++ = static_cast<std::uint32_t>(word * 64 + std::countr_zero(bits) - begin);
  });
  return rows;
}

}  // namespace ovate
