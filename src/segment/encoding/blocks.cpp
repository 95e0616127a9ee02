#include "segment/encoding/blocks.h"

#include <array>
#include <atomic>

namespace ovate::encoding {
namespace {

constexpr std::size_t kBlocksPerCall = 16;
/// A read this small is likely a step of a search, which will not want the rest of the block.
constexpr std::size_t kMaxProbeBytes = 16;

/// The block that a thread last read a part of, so that the next small read finds it decompressed.
struct CachedBlock {
  std::uint64_t serial = 0;
  std::size_t block = 0;
  Buffer<char> bytes;
};

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

ByteWriter write_blocks(std::size_t values, std::size_t values_per_block, std::size_t value_bytes,
                        Compression compression, const BlockSource& source) {
  const auto write = [&](std::size_t first, std::size_t last, ItemWriter& out) {
    Buffer<char> scratch, stored;
    for (std::size_t block = first; block < last; ++block) {
      const std::size_t begin = block * values_per_block;
      stored.clear();
      compress(compression, source(begin, std::min(values, begin + values_per_block), scratch), value_bytes, stored);
      if (block == first) out.reserve(last - first, (last - first) * (stored.size() + stored.size() / 8));
      out.add(bytes_of(stored));
    }
  };
  return write_indexed(divide_up(values, values_per_block), kBlocksPerCall, false, write);
}

Blocks::Blocks(std::string_view bytes) : blocks_{bytes}, block_bytes_(std::max<std::size_t>(bytes.size(), 1)) {}

Blocks::Blocks(std::vector<std::string_view> blocks, Compression compression, std::size_t block_bytes,
               std::size_t padding)
    : blocks_(std::move(blocks)),
      compression_(compression),
      block_bytes_(block_bytes),
      padding_(padding),
      serial_(next_serial()) {
  require(block_bytes > 0 && block_bytes <= kBlockBytes, "the size of blocks is impossible");
}

Blocks Blocks::of_values(ByteReader& in, const SmooshReader& smoosh, Compression compression, std::size_t values,
                         std::size_t values_per_block, std::size_t value_bits) {
  const Indexed list(in, smoosh);
  require(values_per_block > 0 && values_per_block * value_bits % 8 == 0, "the size of blocks is impossible");
  require(list.size() == divide_up(values, values_per_block), "the number of blocks does not fit that of the values");
  std::vector<std::string_view> blocks;
  for (std::size_t block = 0; block < list.size(); ++block) blocks.push_back(list[block]);
  // Druid pads values of odd widths, so that it can load each as a whole word.
  const std::size_t block_bytes = values_per_block * value_bits / 8;
  return {std::move(blocks), compression, block_bytes, block_bytes < kBlockBytes ? std::size_t{4} : 0};
}

std::string_view Blocks::cached_block(std::size_t block, std::size_t wanted, bool is_probe) const {
  if (compression_ == Compression::Uncompressed || compression_ == Compression::None) return blocks_[block];
  thread_local std::array<CachedBlock, 64> cache;
  CachedBlock& slot = cache[serial_ % cache.size()];
  const bool is_known = slot.serial == serial_ && slot.block == block;
  if (!is_known || slot.bytes.size() < wanted) {
    slot.serial = 0;
    slot.bytes.resize(kBlockBytes);
    slot.bytes.resize(is_probe && !is_known ? decompress_start(compression_, blocks_[block], wanted, slot.bytes)
                                            : decompress(compression_, blocks_[block], slot.bytes));
    slot.serial = serial_;
    slot.block = block;
  }
  return bytes_of(slot.bytes);
}

void Blocks::read(std::size_t offset, std::size_t size, void* out) const {
  require(offset <= capacity() && size <= capacity() - offset, "values lie beyond the last block");
  for (char* next = static_cast<char*>(out); size > 0;) {
    const std::size_t block = offset / block_bytes_, skipped = offset % block_bytes_;
    const std::size_t wanted = std::min(size, block_bytes_ - skipped);
    if (skipped == 0 && size >= block_bytes_ + padding_) {
      require(decompress(compression_, blocks_[block], {next, block_bytes_ + padding_}) >= wanted,
              "a block is too short");
    } else {
      const std::string_view bytes = cached_block(block, skipped + wanted, size <= kMaxProbeBytes);
      require(bytes.size() >= skipped + wanted, "a block is too short");
      bytes.copy(next, wanted, skipped);
    }
    next += wanted;
    offset += wanted;
    size -= wanted;
  }
}

}  // namespace ovate::encoding
