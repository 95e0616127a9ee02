#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ovate {

/// Java's spelling, which Druid stores and hashes: 7, 2.0, 1.0E-5, NaN.
void append_number(std::string& out, std::int64_t value);
void append_number(std::string& out, double value);
void append_number(std::string& out, float value);

template <class Number>
std::string number_text(Number value) {
  std::string out;
  append_number(out, value);
  return out;
}

/// A byte of UTF-8, changed so that texts sort bytewise as Java sorts UTF-16. The two orders differ only in that
/// Java puts U+E000 to U+FFFF, which start with EE or EF, after the characters beyond U+FFFF.
constexpr std::uint8_t java_order_byte(std::uint8_t byte) {
  return (byte & 0xFE) == 0xEE ? static_cast<std::uint8_t>(byte | 0x10) : byte;
}

/// Java's String.compareTo, the order of Druid's dictionaries: negative, zero or positive.
int compare_as_java(std::string_view left, std::string_view right);

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_ascii(std::string_view text);
/// Of UTF-8.
std::size_t count_characters(std::string_view text);
/// The longest start of UTF-8 that has whole characters and at most so many bytes.
std::string_view cut_between_characters(std::string_view text, std::size_t max_bytes);

std::string lower_ascii(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// `text` in quotes for a message: escaped, valid UTF-8, and cut short if long.
std::string quoted_excerpt(std::string_view text);

std::string encode_base64(std::string_view bytes);
/// With - and _, and no padding.
std::string encode_base64_url(std::string_view bytes);
std::optional<std::string> decode_base64(std::string_view text);
/// Unpredictable lower-case hexadecimal digits, for unique names.
std::string random_hex(std::size_t digits);

}  // namespace ovate
