#include "segment/encoding/numbers.h"

#include <limits>

#include "base/error.h"

namespace ovate::encoding {
namespace {

constexpr std::size_t kMaxTableSize = 256;
constexpr std::uint8_t kPackedCodecOffset = 126;
constexpr std::size_t kPackedPadding = 4;
constexpr std::size_t kPackedWidths[] = {1, 2, 4, 8, 12, 16, 20, 24, 32, 40, 48, 56, 64};

std::size_t width_holding(std::uint64_t largest) {
  return *std::ranges::lower_bound(kPackedWidths, static_cast<std::size_t>(std::bit_width(largest)));
}

/// Numbers up to 256 distinct values in the order in which they are first seen.
class ValueTable {
 public:
  /// False if there are too many.
  bool add_all(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) {
      std::uint16_t& slot = slots_[slot_of(value)];
      if (slot != 0) continue;
      if (values_.size() == kMaxTableSize) return false;
      values_.push_back(value);
      slot = values_.size();
    }
    return true;
  }
  std::uint64_t place_of(std::int64_t value) const { return slots_[slot_of(value)] - 1; }
  std::span<const std::int64_t> values() const { return values_; }

 private:
  static constexpr int kSlotBits = 12;

  std::size_t slot_of(std::int64_t value) const {
    std::size_t slot = static_cast<std::uint64_t>(value) * 0x9E3779B97F4A7C15 >> (64 - kSlotBits);
    while (slots_[slot] != 0 && values_[slots_[slot] - 1] != value) slot = (slot + 1) % std::size(slots_);
    return slot;
  }

  std::uint16_t slots_[1 << kSlotBits] = {};
  Buffer<std::int64_t> values_;
};

template <class Code>
std::string_view pack_bits(std::span<const std::int64_t> values, std::size_t bits, const Code& code,
                           Buffer<char>& out) {
  const std::size_t size = divide_up(values.size() * bits, 8) + kPackedPadding;
  out.resize(size + 8);
  char* next = out.data();
  std::uint64_t word = 0;
  std::size_t used = 0;
  for (const std::int64_t value : values) {
    // A width that leaves part of a byte is at most 20, so the word never overflows.
    used += bits;
    word |= code(value) << (64 - used);
    store(next, swapped(word));
    next += used / 8;
    word = used == 64 ? 0 : word << (used & 56);
    used %= 8;
  }
  store(next, swapped(word));
  return {out.data(), size};
}

/// `packing` is the header of bit-packed values, or empty.
ByteWriter write_values(std::size_t count, std::size_t bits, Compression compression, ByteWriter packing,
                        const BlockSource& source) {
  const bool is_packed = packing.size() > 0;
  const std::size_t per_block = std::bit_floor((kBlockBytes - (is_packed ? kPackedPadding : 0)) * 8 / bits);
  ByteWriter out;
  out.byte(2);
  out.big32(count);
  out.big32(compression == Compression::None ? 0 : per_block);
  out.byte(compression_id(compression) - (is_packed ? kPackedCodecOffset : 0));
  out.adopt(std::move(packing));
  if (compression == Compression::None) {
    Buffer<char> scratch;
    out.copy(source(0, count, scratch));
  } else {
    out.adopt(write_blocks(count, per_block, bits % 8 == 0 ? bits / 8 : 1, compression, source));
  }
  return out;
}

ByteWriter write_plain(std::string_view bytes, std::size_t value_bytes, Compression compression) {
  return write_values(bytes.size() / value_bytes, 8 * value_bytes, compression, {},
                      [&](std::size_t begin, std::size_t end, Buffer<char>&) {
                        return bytes.substr(begin * value_bytes, (end - begin) * value_bytes);
                      });
}

template <class Code>
ByteWriter write_packed(std::span<const std::int64_t> values, std::size_t bits, Compression compression,
                        ByteWriter packing, const Code& code) {
  return write_values(values.size(), bits, compression, std::move(packing),
                      [&](std::size_t begin, std::size_t end, Buffer<char>& scratch) {
                        return pack_bits(values.subspan(begin, end - begin), bits, code, scratch);
                      });
}

}  // namespace

ByteWriter write_numbers(std::span<const std::int64_t> values, Compression compression, LongEncoding encoding) {
  if (encoding == LongEncoding::Longs || values.empty()) return write_plain(bytes_of(values), 8, compression);
  ByteWriter packing;
  if (ValueTable table; table.add_all(values)) {
    packing.copy("\1\1");
    packing.big32(table.values().size());
    for (const std::int64_t value : table.values()) packing.big64(value);
    return write_packed(values, width_holding(table.values().size() - 1), compression, std::move(packing),
                        [&](std::int64_t value) { return table.place_of(value); });
  }
  const auto [least, greatest] = std::ranges::minmax(values);
  const auto delta = [base = static_cast<std::uint64_t>(least)](std::int64_t value) {
    return static_cast<std::uint64_t>(value) - base;
  };
  if (delta(greatest) >= std::numeric_limits<std::int64_t>::max()) return write_plain(bytes_of(values), 8, compression);
  const std::size_t bits = width_holding(delta(greatest));
  packing.copy({"\0\1", 2});
  packing.big64(least);
  packing.big32(bits);
  return write_packed(values, bits, compression, std::move(packing), delta);
}

ByteWriter write_numbers(std::span<const float> values, Compression compression, LongEncoding) {
  return write_plain(bytes_of(values), sizeof(float), compression);
}

ByteWriter write_numbers(std::span<const double> values, Compression compression, LongEncoding) {
  return write_plain(bytes_of(values), sizeof(double), compression);
}

Numbers::Numbers(ByteReader in, const SmooshReader& smoosh, std::size_t value_bytes) : bits_(8 * value_bytes) {
  in.expect_version(2, "numbers");
  size_ = in.big32();
  const std::size_t per_block = in.big32();
  std::uint8_t codec = in.byte();
  if (static_cast<std::int8_t>(codec) < -2) {
    require(value_bytes == 8, "the compression is unknown");
    codec += kPackedCodecOffset;
    read_packing(in);
  }
  const Compression compression = compression_of_id(codec);
  blocks_ = compression == Compression::None ? Blocks(in.take(divide_up(size_ * bits_, 8)))
                                             : Blocks::of_values(in, smoosh, compression, size_, per_block, bits_);
}

void Numbers::read_packing(ByteReader& in) {
  const std::uint8_t packing = in.byte();
  require(packing <= 1, "the encoding of longs is unknown");
  in.expect_version(1, "packed longs");
  if (packing == 0) {
    packing_ = Packing::Delta;
    base_ = in.big64();
    bits_ = in.big32();
    require(std::ranges::binary_search(kPackedWidths, bits_), "the width of packed longs is impossible");
  } else {
    packing_ = Packing::Table;
    const std::size_t size = in.big32();
    require(size <= kMaxTableSize, "a table of longs is too large");
    for (std::size_t i = 0; i < size; ++i) table_.push_back(in.big64());
    bits_ = width_holding(std::max<std::size_t>(size, 1) - 1);
  }
}

void Numbers::read_into(std::size_t begin, std::size_t end, char* out) const {
  const std::size_t first_byte = begin * bits_ / 8, size = divide_up(end * bits_, 8) - first_byte;
  if (packing_ == Packing::None) return blocks_.read(first_byte, size, out);
  Buffer<char> bytes(size);
  blocks_.read(first_byte, size, bytes.data());
  for (std::size_t row = 0, bit = begin * bits_ % 8; row < end - begin; ++row, bit += bits_) {
    const std::uint64_t code = swapped(load<std::uint64_t>(&bytes[bit / 8])) << (bit % 8) >> (64 - bits_);
    require(packing_ == Packing::Delta || code < table_.size(), "a long lies outside its table");
    store(out + 8 * row, packing_ == Packing::Delta ? base_ + code : table_[code]);
  }
}

std::string Numbers::describe() const {
  const char* kind = packing_ == Packing::Delta ? "deltas" : packing_ == Packing::Table ? "table" : "values";
  return text("{}-bit {}, {}", bits_, kind, compression_name(blocks_.compression()));
}

}  // namespace ovate::encoding
