#pragma once

#include <algorithm>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "segment/encoding/bytes.h"

namespace ovate::encoding {

/// Measures matches in a block and writes them as LZ4's sequences:
///
///     literals:4 length-4:4  (more literals)  literal bytes  offset:le16  (more length)
///
/// What these loops decide is as random as the data, so they branch as little as they can.
class Lz4Sequences {
 public:
  static constexpr int kMinMatch = 4;
  /// The format wants this many literals at the end, and the last match to start this far from it.
  static constexpr int kLastLiterals = 5;
  static constexpr int kLastMatchMargin = 12;
  /// Loads may reach this far outside the block, and stores this far past the output.
  static constexpr int kPadding = 64;

  struct Match {
    int begin;
    int end;
    int offset;

    bool is_usable() const { return end - begin >= kMinMatch; }
  };

  Lz4Sequences(const char* block, int size, char* out) : block_(block), size_(size), next_(out) {}

  /// How much of the block is written.
  int written() const { return written_; }

  /// The first byte from `position` on that differs from the one `offset` before it, or that no match may hold.
  [[gnu::always_inline]] int match_end(int position, int offset) const {
    const int limit = size_ - kLastLiterals;
    std::uint32_t different = 0;
    while ((different = differences(position, offset) | differences(position + 16, offset) << 16) == 0 &&
           position < limit)
      position += 32;
    return std::min(limit, position + std::countr_zero(different));
  }

  /// The match at `offset` that spans `seed`, as far as it reaches in both directions. 0 < offset <= seed.
  [[gnu::always_inline]] Match measure(int seed, int offset) const {
    const int floor = std::max(written_, offset);
    int begin = seed;
    std::uint16_t different = 0;
    while (((different = differences(begin - 16, offset)) == 0) & (begin - 16 > floor)) begin -= 16;
    return {std::max(floor, begin - std::countl_zero(different)), match_end(seed, offset), offset};
  }

  /// Takes the second if it covers more for each byte written, and skips too little for a match to cover.
  [[gnu::always_inline]] void write_better(const Match& first, const Match& second) {
    constexpr int kMatchBytes = 3;
    const int skipped = second.begin - first.begin;
    const bool is_denser =
        (kMatchBytes + skipped) * (first.end - first.begin) < kMatchBytes * (second.end - first.begin);
    const bool must = !first.is_usable(), may = second.is_usable();
    const int if_second = -static_cast<int>(must | (may & (skipped < kMatchBytes) & is_denser));
    const auto choose = [if_second](int of_first, int of_second) {
      return of_first ^ ((of_first ^ of_second) & if_second);
    };
    write({choose(first.begin, second.begin), choose(first.end, second.end), choose(first.offset, second.offset)});
  }

  /// Does nothing if the match is too short.
  [[gnu::always_inline]] void write(const Match& match) {
    if (!match.is_usable()) return;
    const int extra = match.end - match.begin - kMinMatch;
    write_literals(match.begin, std::min(extra, 15));
    store(std::exchange(next_, next_ + 2), static_cast<std::uint16_t>(match.offset));
    write_length(extra);
    written_ = match.end;
  }

  /// Returns the end of the output.
  char* finish() {
    write_literals(size_, 0);
    return next_;
  }

 private:
  /// A bit for each of 16 bytes that differs from the one `offset` before it.
  [[gnu::always_inline]] std::uint32_t differences(int position, int offset) const {
    const char* bytes = block_ + position;
#ifdef __SSE2__
    return _mm_movemask_epi8(_mm_cmpeq_epi8(load<__m128i>(bytes), load<__m128i>(bytes - offset))) ^ 0xFFFF;
#else
    std::uint32_t bits = 0;
    for (int i = 0; i < 16; ++i) bits |= (bytes[i] != bytes[i - offset] ? 1U : 0U) << i;
    return bits;
#endif
  }

  [[gnu::always_inline]] void write_literals(int end, int match_nibble) {
    const int count = end - written_;
    if (count < 15) [[likely]] {
      *next_++ = static_cast<char>(count << 4 | match_nibble);
      std::memcpy(next_, block_ + written_, 16);
    } else {
      *next_++ = static_cast<char>(0xF0 | match_nibble);
      write_length(count);
      std::memcpy(next_, block_ + written_, count);
    }
    next_ += count;
  }

  /// What a length needs beyond its nibble.
  [[gnu::always_inline]] void write_length(int length) {
    for (; length >= 15 + 255; length -= 255) *next_++ = '\xFF';
    *next_ = static_cast<char>(length - 15);
    next_ += length >= 15 ? 1 : 0;
  }

  const char* block_;
  int size_;
  int written_ = 0;
  char* next_;
};

}  // namespace ovate::encoding
