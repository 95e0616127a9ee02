#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/bytes.h"

namespace ovate::encoding {

// Druid writes headers big-endian, as Java does, and bulk data in the machine's order.
static_assert(std::endian::native == std::endian::little);

/// Converts to or from big-endian.
inline std::uint16_t swapped(std::uint16_t value) { return __builtin_bswap16(value); }
inline std::uint32_t swapped(std::uint32_t value) { return __builtin_bswap32(value); }
inline std::uint64_t swapped(std::uint64_t value) { return __builtin_bswap64(value); }

constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) { return (value + divisor - 1) / divisor; }

/// Throws an Error that says "damaged: problem".
[[noreturn, gnu::cold]] void damaged(const char* problem);

/// States what must hold of stored bytes.
inline void require(bool condition, const char* problem) {
  if (!condition) [[unlikely]]
    damaged(problem);
}

/// Takes stored bytes from front to back, and throws where they run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  std::uint8_t peek() const { return ByteReader(*this).byte(); }

  std::string_view take(std::size_t size) {
    require(size <= rest_.size(), "the data ends early");
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <class T>
  T native() {
    return load<T>(take(sizeof(T)).data());
  }
  std::uint8_t byte() { return native<std::uint8_t>(); }
  std::uint32_t big32() { return swapped(native<std::uint32_t>()); }
  std::uint64_t big64() { return swapped(native<std::uint64_t>()); }
  /// Seven bits to a byte, lowest first; the last byte has its top bit set.
  std::uint32_t vbyte();
  /// Bytes that follow their big-endian length.
  std::string_view sized() { return take(big32()); }
  /// Takes a byte that names the version of a structure.
  void expect_version(std::uint8_t version, const char* structure);

 private:
  std::string_view rest_;
};

void append_vbyte(Buffer<char>& out, std::size_t value);

/// Gathers output as a list of buffers, so that a header can go before bulk data without copying it.
class ByteWriter {
 public:
  std::size_t size() const;
  const std::vector<Buffer<char>>& pieces() const { return pieces_; }

  void copy(std::string_view bytes) { tail().append(bytes); }
  void adopt(Buffer<char> bytes);
  void adopt(ByteWriter other);

  template <class T>
  void native(T value) {
    store(tail().extend(sizeof value), value);
  }
  void byte(std::uint8_t value) { native(value); }
  void big32(std::size_t value) { native(swapped(static_cast<std::uint32_t>(value))); }
  void big64(std::uint64_t value) { native(swapped(value)); }
  void vbyte(std::size_t value) { append_vbyte(tail(), value); }
  void sized(std::string_view bytes);

 private:
  Buffer<char>& tail();

  std::vector<Buffer<char>> pieces_;
  bool tail_is_adopted_ = true;
};

}  // namespace ovate::encoding
