#pragma once

#include <string>

#include "segment/encoding/blocks.h"

namespace ovate::encoding {

/// Byte strings, end to end. String i lies from offsets[i] up to offsets[i + 1].
struct BlobList {
  Buffer<char> bytes;
  Buffer<std::uint64_t> offsets = {0};

  std::size_t size() const { return offsets.size() - 1; }
  std::string_view operator[](std::size_t index) const {
    return {bytes.data() + offsets[index], bytes.data() + offsets[index + 1]};
  }
  /// Ends a string with what has been appended to `bytes` since the last.
  void end_blob() { offsets.push_back(bytes.size()); }
};

/// Bytes cut into blocks with no regard for what they hold. Block i ends at ends[i].
struct CompressedStream {
  Buffer<std::uint32_t> ends;
  ByteWriter blocks;
};

CompressedStream compress_stream(std::string_view bytes, std::size_t value_bytes, Compression compression);
/// `ends` are little-endian, as stored.
Blocks open_stream(std::string_view ends, std::string_view blocks, Compression compression);

/// Byte strings that are stored as two streams: their 64-bit offsets, and their bytes.
class Blobs {
 public:
  /// `offsets` starts with the first string's start if `has_first_offset`, and else with its end.
  Blobs(Blocks offsets, Blocks bytes, bool has_first_offset)
      : offsets_(std::move(offsets)), bytes_(std::move(bytes)), has_first_offset_(has_first_offset) {}
  /// Reads the parts that write_blobs made.
  static Blobs open(const SmooshReader& smoosh, const std::string& name, std::size_t count);

  Compression compression() const { return bytes_.compression(); }
  BlobList read(std::size_t begin, std::size_t end) const;

 private:
  Blocks offsets_;
  Blocks bytes_;
  bool has_first_offset_;
};

class SmooshWriter;

/// Adds three parts:
///
///     NAME                           1  count:be32
///     NAME_offsets, NAME_compressed  1  codec:u8  65536:be32  blocks:be32  end:le32 * blocks  blocks
void write_blobs(SmooshWriter& smoosh, const std::string& name, const BlobList& blobs, Compression compression);

}  // namespace ovate::encoding
