// Java's String.format, and its rounding of decimals.

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "column/convert.h"
#include "expression/java_string.h"

namespace ovate {
namespace {

constexpr int kMaxWidth = 100'000;

/// A magnitude as 0.DIGITS times ten to the `point`.
struct Decimal {
  std::string digits;
  int point = 0;

  explicit Decimal(double number) {
    std::array<char, 32> buffer{};
    char* end = std::to_chars(buffer.begin(), buffer.end(), std::abs(number), std::chars_format::scientific).ptr;
    char* exponent = std::find(buffer.data(), end, 'e');
    std::copy_if(buffer.data(), exponent, std::back_inserter(digits), [](char c) { return c != '.'; });
    point = static_cast<int>(parse_long({exponent + 1, end}).value_or(0)) + 1;
  }

  void keep_digits(int count) {
    if (count >= std::ssize(digits)) return;
    const bool up = count >= 0 && digits[count] >= '5';
    digits.resize(std::max(count, 0));
    if (!up) return;
    digits.erase(digits.find_last_not_of('9') + 1);
    if (digits.empty()) {
      digits = "0";
      ++point;
    }
    ++digits.back();
  }

  std::string digits_between(int begin, int end) const {
    std::string out;
    for (int i = begin; i < end; ++i) out += i >= 0 && i < std::ssize(digits) ? digits[i] : '0';
    return out;
  }
};

struct Conversion {
  std::size_t argument = 0;
  std::string_view flags;
  int width = 0;
  std::optional<int> precision;
  char letter = 0;

  bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }
};

std::string_view take_while(std::string_view& rest, std::string_view among) {
  const std::string_view taken = rest.substr(0, rest.find_first_not_of(among));
  rest.remove_prefix(taken.size());
  return taken;
}

int take_count(std::string_view& rest) {
  const std::int64_t count = parse_long(take_while(rest, "0123456789")).value_or(0);
  if (count > kMaxWidth) fail("a width or precision may be at most {}", kMaxWidth);
  return static_cast<int>(count);
}

Conversion take_conversion(std::string_view& rest) {
  Conversion conversion;
  std::string_view numbered = rest;
  if (const int argument = take_count(numbered); numbered.starts_with('$')) {
    conversion.argument = argument;
    rest = numbered.substr(1);
  }
  conversion.flags = take_while(rest, "-#+ 0,(<");
  conversion.width = take_count(rest);
  if (rest.starts_with('.')) conversion.precision = take_count(rest = rest.substr(1));
  if (rest.empty()) fail("the format ends within a conversion");
  conversion.letter = rest[0];
  rest.remove_prefix(1);
  return conversion;
}

std::string signed_number(const Conversion& conversion, bool negative, std::string digits) {
  if (conversion.has(',')) {
    for (std::size_t at = std::min(digits.find('.'), digits.size()); at > 3; at -= 3) digits.insert(at - 3, ",");
  }
  std::string sign = conversion.has('+') ? "+" : conversion.has(' ') ? " " : "";
  if (negative) sign = conversion.has('(') ? "(" : "-";
  if (sign == "(") digits += ')';
  const std::ptrdiff_t zeros = conversion.has('0') ? conversion.width - std::ssize(sign) - std::ssize(digits) : 0;
  return sign.append(std::max<std::ptrdiff_t>(zeros, 0), '0') + digits;
}

std::string format_long(const Conversion& conversion, char letter, std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  if (letter == 'd') return signed_number(conversion, number < 0, std::to_string(number < 0 ? -bits : bits));
  const char* prefix = !conversion.has('#') ? "" : letter == 'x' ? "0x" : "0";
  Conversion padding = conversion;
  padding.width -= static_cast<int>(std::strlen(prefix));
  return prefix + signed_number(padding, false, letter == 'x' ? text("{:x}", bits) : text("{:o}", bits));
}

std::string format_double(const Conversion& conversion, char letter, double number) {
  if (!std::isfinite(number)) return number_text(number);
  int decimals = conversion.precision.value_or(6);
  if (letter == 'g') decimals = std::max(decimals, 1) - 1;
  Decimal decimal(number);
  decimal.keep_digits(decimals + 1);
  if (letter == 'g' && decimal.point > -4 && decimal.point <= decimals + 1) {
    letter = 'f';
    decimals += 1 - decimal.point;
  }
  if (letter == 'f') return signed_number(conversion, std::signbit(number), round_to_text(std::abs(number), decimals));
  return signed_number(conversion, std::signbit(number),
                       text("{}{}{}e{:+03}", decimal.digits[0], decimals > 0 ? "." : "",
                            decimal.digits_between(1, decimals + 1), decimal.point - 1));
}

std::string format_argument(const Conversion& conversion, const Value& value) {
  const char letter = static_cast<char>(conversion.letter | 0x20);
  const auto among = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (letter == 'b') return value.is_null() ? "false" : "true";
  if (letter == 's' || (value.is_null() && among("dxofeg"))) {
    return utf16_slice(java_text(value), 0, conversion.precision ? *conversion.precision : std::string::npos);
  }
  if (value.is_long() && among("dxo")) return format_long(conversion, letter, value.as_long());
  if (value.is_double() && among("feg")) return format_double(conversion, letter, value.as_double());
  fail("the conversion {} does not take {}", quoted_excerpt(std::string{'%', conversion.letter}),
       describe(value.kind()));
}

}  // namespace

std::string round_to_text(double number, int decimals) {
  Decimal decimal(number);
  decimal.keep_digits(decimal.point + decimals);
  std::string out = number < 0 ? "-" : "";
  out += decimal.point > 0 && !decimal.digits.empty() ? decimal.digits_between(0, decimal.point) : "0";
  return decimals > 0 ? out + '.' + decimal.digits_between(decimal.point, decimal.point + decimals) : out;
}

std::string java_format(std::string_view pattern, std::span<const Value> arguments) {
  std::string out;
  std::size_t unnumbered = 0;
  std::size_t current = 0;
  for (std::size_t at = 0; (at = pattern.find('%')) != std::string_view::npos;) {
    out += pattern.substr(0, at);
    pattern.remove_prefix(at + 1);
    const Conversion conversion = take_conversion(pattern);
    if (conversion.letter == '%' || conversion.letter == 'n') {
      out += conversion.letter == 'n' ? '\n' : '%';
      continue;
    }
    if (!conversion.has('<')) current = conversion.argument > 0 ? conversion.argument : ++unnumbered;
    if (current - 1 >= arguments.size()) fail("the format has more conversions than there are arguments");
    std::string piece = format_argument(conversion, arguments[current - 1]);
    if (conversion.letter < 'a') piece = to_upper_case(piece);
    const std::string padding(std::max(0, conversion.width - static_cast<int>(utf16_length(piece))), ' ');
    out += conversion.has('-') ? piece + padding : padding + piece;
  }
  return out.append(pattern);
}

}  // namespace ovate
