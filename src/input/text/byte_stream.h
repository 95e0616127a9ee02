#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ovate {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Fills `out`, unless the stream ends first, and returns the count.
  virtual std::size_t read(std::span<char> out) = 0;
};

/// How many bytes is_compressed needs to see.
inline constexpr std::size_t kMagicBytes = 10;

/// Whether a stream that begins so is gzip, bzip2, xz, zstd or snappy. Only Hadoop's snappy is told by `name`.
bool is_compressed(std::string_view head, std::string_view name);

/// What a stream for which is_compressed holds expands to. Reading throws Error, with `name`, where it is damaged or
/// cut short.
std::unique_ptr<ByteStream> decompressed(std::unique_ptr<ByteStream> source, std::string_view head, std::string name);

}  // namespace ovate
