#pragma once

#include "storage/file_system.h"

namespace ovate {

class MemoryFile final : public ReadableFile {
 public:
  explicit MemoryFile(std::shared_ptr<const Buffer<char>> bytes) : bytes_(std::move(bytes)) {}

  std::uint64_t size() const override { return bytes_->size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    return std::string_view(bytes_->data(), size()).copy(out.data(), out.size(), std::min(offset, size()));
  }

 private:
  std::shared_ptr<const Buffer<char>> bytes_;
};

}  // namespace ovate
