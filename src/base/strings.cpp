#include "base/strings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <simdutf.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <random>

#include "base/json.h"

namespace ovate {
namespace {

template <class Float>
void append_float(std::string& out, Float value) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const bool plain = value == 0 || (std::abs(value) >= Float(1e-3) && std::abs(value) < Float(1e7));
  std::array<char, 40> buffer;
  const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string_view written(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, style).ptr);
  const std::string_view digits = written.substr(0, written.find('e'));
  out += digits;
  if (digits.find('.') == std::string_view::npos) out += ".0";
  if (plain) return;
  const std::string_view exponent = written.substr(digits.size() + 1);
  out.append(exponent[0] == '-' ? "E-" : "E").append(exponent.substr(exponent.find_first_not_of("+-0")));
}

}  // namespace

void append_number(std::string& out, std::int64_t value) {
  std::array<char, 20> buffer;
  out.append(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr - buffer.data());
}

void append_number(std::string& out, double value) { append_float(out, value); }
void append_number(std::string& out, float value) { append_float(out, value); }

int compare_as_java(std::string_view left, std::string_view right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  if (in_left == left.end() || in_right == right.end()) return (in_left != left.end()) - (in_right != right.end());
  return java_order_byte(*in_left) - java_order_byte(*in_right);
}

bool is_ascii(std::string_view text) { return simdutf::validate_ascii(text); }

std::size_t count_characters(std::string_view text) { return simdutf::count_utf8(text); }

std::string_view cut_between_characters(std::string_view text, std::size_t max_bytes) {
  return text.size() <= max_bytes ? text : text.substr(0, simdutf::trim_partial_utf8(text.data(), max_bytes));
}

std::string lower_ascii(std::string_view text) { return absl::AsciiStrToLower(text); }

bool equal_ignoring_case(std::string_view left, std::string_view right) { return absl::EqualsIgnoreCase(left, right); }

std::string_view trim(std::string_view text) { return absl::StripAsciiWhitespace(text); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return absl::StrJoin(parts, separator);
}

std::string quoted_excerpt(std::string_view text) {
  constexpr std::size_t kMaxBytes = 100;
  const std::size_t valid = simdutf::validate_utf8_with_errors(text.data(), std::min(text.size(), kMaxBytes)).count;
  std::string out;
  append_json_string(out, text.substr(0, valid));
  return valid < text.size() ? out + "..." : out;
}

std::string encode_base64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

std::string encode_base64_url(std::string_view bytes) { return absl::WebSafeBase64Escape(bytes); }

std::optional<std::string> decode_base64(std::string_view text) {
  std::string bytes(simdutf::maximal_binary_length_from_base64(text.data(), text.size()), '\0');
  const simdutf::result result = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  if (result.error != simdutf::SUCCESS) return std::nullopt;
  bytes.resize(result.count);
  return bytes;
}

std::string random_hex(std::size_t digits) {
  std::random_device random;
  std::string hex(digits, '0');
  for (char& digit : hex) digit = "0123456789abcdef"[random() % 16];
  return hex;
}

}  // namespace ovate
