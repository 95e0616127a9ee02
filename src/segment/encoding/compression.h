#pragma once

#include <string_view>

#include "base/buffer.h"
#include "segment/index_spec.h"

namespace ovate::encoding {

/// The most that Druid decompresses at once.
inline constexpr std::size_t kBlockBytes = 65536;

std::uint8_t compression_id(Compression compression);
Compression compression_of_id(std::uint8_t id);
std::string_view compression_name(Compression compression);

/// Appends one block, of values that are `value_bytes` wide.
void compress(Compression compression, std::string_view block, std::size_t value_bytes, Buffer<char>& out);
/// Returns the size of the block.
std::size_t decompress(Compression compression, std::string_view stored, std::span<char> out);
/// The same, but may stop after `wanted` bytes where that saves time.
std::size_t decompress_start(Compression compression, std::string_view stored, std::size_t wanted, std::span<char> out);

}  // namespace ovate::encoding
