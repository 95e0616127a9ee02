#pragma once

#include <hwy/highway.h>

#include <bit>
#include <cstdint>

namespace ovate {

/// Sixteen bytes of a padded text, compared at once with the instructions that every processor of the architecture
/// has. For looking into single fields, where a call through run-time dispatch would cost more than the work.
/// Bit i of a mask stands for byte i.
class SixteenBytes {
  static constexpr hwy::HWY_NAMESPACE::Full128<std::uint8_t> kTag{};

 public:
  static constexpr std::size_t kSize = 16;

  HWY_INLINE explicit SixteenBytes(const char* bytes)
      : bytes_(LoadU(kTag, reinterpret_cast<const std::uint8_t*>(bytes))) {}

  HWY_INLINE std::uint32_t equal_to(char byte) const { return BitsFromMask(kTag, Eq(bytes_, Set(kTag, byte))); }
  HWY_INLINE std::uint32_t equal_to(SixteenBytes other) const { return BitsFromMask(kTag, Eq(bytes_, other.bytes_)); }

  /// Quotes, backslashes and control characters: what the plain part of a JSON string ends at.
  HWY_INLINE std::uint32_t special_in_json() const {
    const auto control = Eq(Min(bytes_, Set(kTag, ' ' - 1)), bytes_);
    return BitsFromMask(kTag, Or(Or(Eq(bytes_, Set(kTag, '"')), Eq(bytes_, Set(kTag, '\\'))), control));
  }

 private:
  hwy::HWY_NAMESPACE::Vec128<std::uint8_t> bytes_;
};

}  // namespace ovate
