#include "typed_formats/avro/avro_codec.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <snappy.h>

#include <memory>

#include "base/error.h"
#include "base/strings.h"
#include "input/text/byte_stream.h"

namespace ovate {
namespace {

void check_size(std::size_t bytes) {
  if (bytes > kMaxAvroBlockBytes) fail("a block expands to over {} MiB", kMaxAvroBlockBytes >> 20);
}

class BlockStream : public ByteStream {
 public:
  explicit BlockStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = rest_.copy(out.data(), out.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

/// Deflate with no header or checksum.
class DeflateStream : public ByteStream {
 public:
  explicit DeflateStream(std::string_view bytes) {
    isal_inflate_init(&state_);
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    state_.avail_in = static_cast<std::uint32_t>(bytes.size());
  }

  std::size_t read(std::span<char> out) override {
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = static_cast<std::uint32_t>(out.size());
    if (isal_inflate(&state_) != ISAL_DECOMP_OK || (state_.avail_out > 0 && state_.block_state != ISAL_BLOCK_FINISH)) {
      fail("a deflate block is damaged");
    }
    return out.size() - state_.avail_out;
  }

 private:
  inflate_state state_;
};

void read_to_end(ByteStream& stream, Buffer<char>& out) {
  constexpr std::size_t kStepBytes = std::size_t{128} << 10;
  static_assert(kMaxAvroBlockBytes % kStepBytes == 0);
  for (std::size_t total = 0; total < kMaxAvroBlockBytes; total += kStepBytes) {
    const std::size_t count = stream.read({out.extend(kStepBytes), kStepBytes});
    out.resize(out.size() - kStepBytes + count);
    if (count < kStepBytes) return;
  }
  // One more byte in `out` would double its memory.
  char next = 0;
  check_size(kMaxAvroBlockBytes + stream.read({&next, 1}));
}

/// Raw snappy, then the big-endian CRC-32 of what it expands to.
void expand_snappy(std::string_view block, Buffer<char>& out) {
  std::uint32_t checksum = 0;
  std::size_t size = 0;
  if (block.size() < sizeof(checksum) || !snappy::GetUncompressedLength(block.data(), block.size(), &size)) {
    fail("a snappy block is damaged");
  }
  check_size(size);
  std::memcpy(&checksum, block.end() - sizeof(checksum), sizeof(checksum));
  char* expanded = out.extend(size);
  if (!snappy::RawUncompress(block.data(), block.size() - sizeof(checksum), expanded) ||
      crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(expanded), size) != __builtin_bswap32(checksum)) {
    fail("a snappy block is damaged");
  }
}

}  // namespace

void expand_avro_block(std::string_view codec, std::string_view block, Buffer<char>& out) {
  if (codec == "null") return out.append(block);
  if (codec == "snappy") return expand_snappy(block, out);
  if (codec == "deflate") return read_to_end(*std::make_unique<DeflateStream>(block), out);
  if (codec != "bzip2" && codec != "xz" && codec != "zstandard") fail("the codec {} is unknown", quoted_excerpt(codec));
  const std::string_view head = block.substr(0, kMagicBytes);
  if (!is_compressed(head, "")) fail("a {} block is damaged", codec);
  read_to_end(*decompressed(std::make_unique<BlockStream>(block), head, "a block"), out);
}

}  // namespace ovate
