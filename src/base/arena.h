#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace ovate {

/// Keeps many small strings in few allocations. They never move, and each is padded as a Buffer is.
class Arena {
 public:
  char* allocate(std::size_t bytes) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < bytes) [[unlikely]] {
      blocks_.emplace_back().reserve(std::max(bytes, std::clamp<std::size_t>(allocated_bytes_, 256, kMaxBlockBytes)));
      allocated_bytes_ += blocks_.back().capacity();
    }
    return blocks_.back().extend(bytes);
  }

  /// The copy's data() is never null, even for an empty string.
  std::string_view copy(std::string_view text) {
    char* stored = allocate(text.size());
    text.copy(stored, text.size());
    return {stored, text.size()};
  }

  std::size_t allocated_bytes() const { return allocated_bytes_; }

 private:
  static constexpr std::size_t kMaxBlockBytes = std::size_t{1} << 20;

  std::vector<Buffer<char>> blocks_;
  std::size_t allocated_bytes_ = 0;
};

}  // namespace ovate
