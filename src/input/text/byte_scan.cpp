#include "input/text/byte_scan.h"

#include <bit>

// Targets that would add compile time and no speed.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_NEON_BF16)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "input/text/byte_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ovate::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kChunkBytes = 64;

/// Up to 64 bytes of a text. Bit i of a mask stands for byte i.
struct Chunk {
  const char* bytes;
  std::size_t size;
  std::uint64_t valid;

  HWY_INLINE Chunk(std::string_view text, std::size_t offset)
      : bytes(text.data() + offset),
        size(std::min(kChunkBytes, text.size() - offset)),
        valid(~std::uint64_t{0} >> (kChunkBytes - size)) {}

  HWY_INLINE std::uint64_t mask_of(char byte) const {
    const hn::CappedTag<std::uint8_t, kChunkBytes> tag;
    const auto wanted = hn::Set(tag, static_cast<std::uint8_t>(byte));
    std::uint64_t mask = 0;
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < kChunkBytes; at += hn::MaxLanes(tag)) {
      const auto loaded = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes) + at);
      mask |= hn::BitsFromMask(tag, hn::Eq(loaded, wanted)) << at;
    }
    return mask & valid;
  }
};

/// The bytes from each opening quote up to, but not including, its closing one.
HWY_INLINE std::uint64_t between_quotes(std::uint64_t quotes, bool starts_inside) {
  HWY_UNROLL(6)
  for (int shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
  return starts_inside ? ~quotes : quotes;
}

HWY_NOINLINE std::uint64_t quoted_bytes_one_by_one(const char* bytes, std::size_t size, std::uint64_t boundaries,
                                                   QuoteState& state) {
  std::uint64_t inside = 0;
  for (std::size_t at = 0; at < size; ++at) {
    state = advance(state, bytes[at], (boundaries >> at & 1) != 0);
    inside |= std::uint64_t{state == QuoteState::InQuotes} << at;
  }
  return inside;
}

/// Counting quotes is right as long as each that seems to open follows a boundary or a closing quote.
HWY_INLINE std::uint64_t quoted_bytes(const Chunk& chunk, std::uint64_t boundaries, QuoteState& state) {
  const std::uint64_t quotes = chunk.mask_of('"');
  const std::uint64_t inside = between_quotes(quotes, state == QuoteState::InQuotes);
  const std::uint64_t may_open = (boundaries | quotes) << 1 | std::uint64_t{state != QuoteState::InBareField};
  if ((quotes & inside & ~may_open) != 0) return quoted_bytes_one_by_one(chunk.bytes, chunk.size, boundaries, state);

  const std::uint64_t last = std::uint64_t{1} << (chunk.size - 1);
  const std::uint64_t ends = boundaries & ~inside;
  const bool in_quoted_field = quotes > ends || (ends == 0 && state == QuoteState::AfterQuotes);
  state = in_quoted_field ? QuoteState::AfterQuotes : QuoteState::InBareField;
  state = (ends & last) != 0 ? QuoteState::FieldStart : state;
  state = (inside & last) != 0 ? QuoteState::InQuotes : state;
  return inside;
}

/// Writes `base` plus the number of each set bit, and perhaps some more entries that mean nothing.
HWY_INLINE void write_offsets(std::uint64_t mask, std::uint32_t base, std::uint32_t* out) {
#if HWY_TARGET == HWY_AVX3_DL
  const hn::Full512<std::uint8_t> bytes;
  const hn::Full512<std::uint32_t> words;
  auto offsets = hn::Compress(hn::Iota(bytes, 0), hn::Mask512<std::uint8_t>{mask});
  for (int left = std::popcount(mask);; left -= 16, out += 16) {
    const auto first = hn::PromoteTo(words, hn::ResizeBitCast(hn::Full128<std::uint8_t>(), offsets));
    hn::StoreU(hn::Add(first, hn::Set(words, base)), words, out);
    if (left <= 16) return;
    offsets = hn::SlideDownLanes(bytes, offsets, 16);
  }
#else
  do {
    HWY_UNROLL(8)
    for (int i = 0; i < 8; ++i, mask &= mask - 1) *out++ = base + std::countr_zero(mask);
  } while (mask != 0);
#endif
}

template <bool kQuoting>
HWY_INLINE void index_rows(std::string_view text, char separator, std::size_t enough_rows, FieldIndex& index) {
  constexpr std::size_t kStepBytes = 4096;
  QuoteState state = QuoteState::FieldStart;
  std::uint64_t quoted = 0;
  std::uint64_t quoted_newlines = 0;
  std::size_t fields = 0;
  std::size_t rows = 0;
  for (std::size_t offset = 0; offset < text.size() && rows < enough_rows;) {
    if (fields - index.row_starts[rows] > kMaxRowFields) break;
    index.field_starts.resize(fields + kStepBytes + kChunkBytes);
    index.row_starts.resize(rows + kStepBytes + kChunkBytes);
    std::uint32_t* const field_starts = index.field_starts.data() + 1;
    std::uint32_t* const row_starts = index.row_starts.data() + 1;
    for (const std::size_t stop = std::min(text.size(), offset + kStepBytes); offset < stop; offset += kChunkBytes) {
      const Chunk chunk(text, offset);
      std::uint64_t newlines = chunk.mask_of('\n');
      std::uint64_t ends = newlines | chunk.mask_of(separator);
      if constexpr (kQuoting) {
        const std::uint64_t inside = quoted_bytes(chunk, ends, state);
        quoted |= inside;
        quoted_newlines |= newlines & inside;
        newlines &= ~inside;
        ends &= ~inside;
      }
      write_offsets(ends, offset + 1, field_starts + fields);
      // The first is written even where there is none, since a branch on that could not be predicted.
      do {
        row_starts[rows] = fields + std::popcount(ends & (newlines ^ (newlines - 1)));
        rows += std::size_t{newlines != 0};
        newlines &= newlines - 1;
      } while (newlines != 0);
      fields += std::popcount(ends);
    }
  }
  index.row_starts.resize(rows + 1);
  index.field_starts.resize(index.row_starts.back() + 1);
  index.has_quotes = quoted != 0;
  index.has_quoted_newlines = quoted_newlines != 0;
}

void index_fields(std::string_view text, char separator, bool quoting, std::size_t enough_rows, FieldIndex& index) {
  index.field_starts.resize(1);
  index.row_starts.resize(1);
  index.field_starts[0] = index.row_starts[0] = 0;
  quoting ? index_rows<true>(text, separator, enough_rows, index)
          : index_rows<false>(text, separator, enough_rows, index);
}

std::size_t count_newlines(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t offset = 0; offset < text.size(); offset += kChunkBytes) {
    count += std::popcount(Chunk(text, offset).mask_of('\n'));
  }
  return count;
}

std::size_t last_csv_row_end(std::string_view text, char separator, QuoteState& state) {
  QuoteState current = state;
  std::size_t end = 0;
  for (std::size_t offset = 0; offset < text.size(); offset += kChunkBytes) {
    const Chunk chunk(text, offset);
    std::uint64_t newlines = chunk.mask_of('\n');
    newlines &= ~quoted_bytes(chunk, newlines | chunk.mask_of(separator), current);
    end = newlines != 0 ? offset + std::bit_width(newlines) : end;
  }
  state = current;
  return end;
}

std::size_t last_json_row_end(std::string_view text, JsonNesting& nesting) {
  std::size_t end = 0;
  for (std::size_t offset = 0; offset < text.size(); offset += kChunkBytes) {
    const Chunk chunk(text, offset);
    std::uint64_t visited = chunk.valid;
    const bool has_escapes = nesting.after_backslash || chunk.mask_of('\\') != 0;
    const std::uint64_t inside = between_quotes(chunk.mask_of('"'), nesting.in_string);
    if (!has_escapes) {
      visited = (chunk.mask_of('{') | chunk.mask_of('}') | chunk.mask_of('[') | chunk.mask_of(']')) & ~inside;
      nesting.in_string = false;
    }
    for (; visited != 0; visited &= visited - 1) {
      const std::size_t at = std::countr_zero(visited);
      if (nesting.advance(chunk.bytes[at])) end = offset + at + 1;
    }
    if (!has_escapes) nesting.in_string = inside >> 63 != 0;
  }
  return end;
}

}  // namespace
}  // namespace ovate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ovate {

HWY_EXPORT(count_newlines);
HWY_EXPORT(last_csv_row_end);
HWY_EXPORT(index_fields);
HWY_EXPORT(last_json_row_end);

std::size_t count_newlines(std::string_view text) { return HWY_DYNAMIC_DISPATCH(count_newlines)(text); }

std::size_t last_csv_row_end(std::string_view text, char separator, QuoteState& state) {
  return HWY_DYNAMIC_DISPATCH(last_csv_row_end)(text, separator, state);
}

void index_fields(std::string_view text, char separator, bool quoting, std::size_t enough_rows, FieldIndex& index) {
  HWY_DYNAMIC_DISPATCH(index_fields)(text, separator, quoting, enough_rows, index);
}

std::size_t last_json_row_end(std::string_view text, JsonNesting& nesting) {
  return HWY_DYNAMIC_DISPATCH(last_json_row_end)(text, nesting);
}

}  // namespace ovate
#endif
