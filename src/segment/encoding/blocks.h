#pragma once

#include "segment/encoding/compression.h"
#include "segment/encoding/indexed.h"

namespace ovate::encoding {

/// Gives the bytes of the values from `begin` up to `end`. They may be put in `scratch`.
using BlockSource = std::function<std::string_view(std::size_t begin, std::size_t end, Buffer<char>& scratch)>;

/// An indexed list of compressed blocks.
ByteWriter write_blocks(std::size_t values, std::size_t values_per_block, std::size_t value_bytes,
                        Compression compression, const BlockSource& source);

/// Bytes that are stored in compressed blocks, read as one sequence. Thread-safe.
class Blocks {
 public:
  Blocks() = default;
  /// Bytes that are stored as they are.
  explicit Blocks(std::string_view bytes);
  /// Each block holds `block_bytes` of the sequence, and then up to `padding` bytes that are not part of it.
  Blocks(std::vector<std::string_view> blocks, Compression compression, std::size_t block_bytes,
         std::size_t padding = 0);
  /// Reads what write_blocks wrote.
  static Blocks of_values(ByteReader& in, const SmooshReader& smoosh, Compression compression, std::size_t values,
                          std::size_t values_per_block, std::size_t value_bits);

  Compression compression() const { return compression_; }
  /// No more bytes than this can be read.
  std::size_t capacity() const { return blocks_.size() * block_bytes_; }
  void read(std::size_t offset, std::size_t size, void* out) const;

 private:
  /// At least the first `wanted` bytes of the block, if it has them.
  std::string_view cached_block(std::size_t block, std::size_t wanted, bool is_probe) const;

  std::vector<std::string_view> blocks_;
  Compression compression_ = Compression::None;
  std::size_t block_bytes_ = 1;
  std::size_t padding_ = 0;
  /// Tells these blocks from all others in the caches.
  std::uint64_t serial_ = 0;
};

}  // namespace ovate::encoding
