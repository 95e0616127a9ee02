#include "ingest/run_bytes.h"

#include "segment/encoding/compression.h"

namespace ovate {

using encoding::kBlockBytes;

std::size_t RunBytes::spill(std::shared_ptr<SpillFile> file, Compression compression) {
  file_ = std::move(file);
  compression_ = compression;
  Buffer<char> bytes = std::move(memory_);
  if (compression != Compression::None && compression != Compression::Uncompressed) {
    Buffer<char> compressed;
    block_offsets_ = {0};
    for (std::size_t at = 0; at < size_; at += kBlockBytes) {
      encoding::compress(compression, {&bytes[at], std::min(kBlockBytes, size_ - at)}, 1, compressed);
      block_offsets_.push_back(compressed.size());
    }
    bytes = std::move(compressed);
  }
  file_offset_ = file_->append(bytes);
  return bytes.size();
}

const char* RunBytes::read(std::size_t offset, std::size_t size, Arena& scratch) const {
  if (size == 0) return scratch.allocate(0);
  if (!file_) return &memory_[offset];
  char* const bytes = scratch.allocate(size);
  if (block_offsets_.empty()) {
    file_->read(file_offset_ + offset, {bytes, size});
    return bytes;
  }
  Buffer<char> stored;
  Buffer<char> plain(kBlockBytes);
  for (std::size_t done = 0; done < size;) {
    const std::size_t block = (offset + done) / kBlockBytes;
    stored.resize(block_offsets_[block + 1] - block_offsets_[block]);
    file_->read(file_offset_ + block_offsets_[block], stored);
    const std::size_t plain_size = encoding::decompress(compression_, {stored.data(), stored.size()}, plain);
    done += std::string_view(plain.data(), plain_size).copy(bytes + done, size - done, (offset + done) % kBlockBytes);
  }
  return bytes;
}

}  // namespace ovate
