#pragma once

#include <cstdint>
#include <string_view>

namespace ovate {

/// Scrambles two words into one by a folded multiplication.
inline std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  const auto product = static_cast<unsigned __int128>(first ^ 0x9E3779B97F4A7C15) * (second ^ 0xD6E8FEB86659FD93);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

std::uint64_t hash_text(std::string_view text);

/// The hash behind Druid's murmur3_32_abs.
std::int32_t murmur3_32(std::string_view bytes);

}  // namespace ovate
