#include "ingest/run_bytes.h"

namespace ovate {

std::size_t RunBytes::spill(std::shared_ptr<SpillFile> file, Compression compression) {
  file_ = std::move(file);
  compression_ = compression;
  const Buffer<char> bytes = std::move(memory_);
  file_offset_ = file_->append(bytes);
  return bytes.size();
}

const char* RunBytes::read(std::size_t offset, std::size_t size, Arena& scratch) const {
  if (!file_) return memory_.empty() ? scratch.allocate(0) : memory_.data() + offset;
  char* bytes = scratch.allocate(size);
  file_->read(file_offset_ + offset, {bytes, size});
  return bytes;
}

}  // namespace ovate
