#pragma once

#include <string>

#include "segment/encoding/blocks.h"

// A number for each row:
//
//     2  count:be32  per_block:be32  codec:u8  blocks of little-endian values, or just the values for codec "none"
//
// Longs may be bit-packed instead, highest bit first. The codec is then 126 less, and is followed by one of
//
//     0 1  base:be64  bits:be32             each value is stored less the base
//     1 1  size:be32  value:be64 * size     each value is stored as its place in this table
namespace ovate::encoding {

ByteWriter write_numbers(std::span<const std::int64_t> values, Compression compression, LongEncoding encoding);
ByteWriter write_numbers(std::span<const float> values, Compression compression, LongEncoding);
ByteWriter write_numbers(std::span<const double> values, Compression compression, LongEncoding);

class Numbers {
 public:
  Numbers(ByteReader in, const SmooshReader& smoosh, std::size_t value_bytes);

  std::size_t size() const { return size_; }
  template <class T>
  Buffer<T> read(std::size_t begin, std::size_t end) const {
    Buffer<T> values(end - begin);
    read_into(begin, end, reinterpret_cast<char*>(values.data()));
    return values;
  }
  /// Such as "12-bit deltas, lz4".
  std::string describe() const;

 private:
  enum class Packing : std::uint8_t { None, Delta, Table };

  void read_packing(ByteReader& in);
  void read_into(std::size_t begin, std::size_t end, char* out) const;

  Blocks blocks_;
  std::size_t size_ = 0;
  std::size_t bits_ = 0;
  Packing packing_ = Packing::None;
  std::uint64_t base_ = 0;
  Buffer<std::uint64_t> table_;
};

}  // namespace ovate::encoding
