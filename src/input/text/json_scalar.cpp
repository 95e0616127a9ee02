#include "input/text/json_scalar.h"

#include <fast_float/fast_float.h>
#include <simdjson.h>

#include <cmath>

namespace ovate {

struct JsonScalars::Unescaper {
  simdjson::ondemand::parser parser;
};

JsonScalars::JsonScalars(bool allows_non_numbers)
    : unescaper_(std::make_unique<Unescaper>()), allows_non_numbers_(allows_non_numbers) {
  if (unescaper_->parser.allocate(1) != simdjson::SUCCESS) throw std::bad_alloc();
}

JsonScalars::~JsonScalars() = default;

JsonScalars::Token JsonScalars::read_escaped_string(const char* quote, const char* first_special) {
  const char* end = first_special;
  while (*end == '\\' && static_cast<unsigned char>(end[1]) >= ' ') end = find_special(end + 2);
  if (*end != '"') return {};
  auto* out = reinterpret_cast<std::uint8_t*>(arena.allocate(end - quote + simdjson::SIMDJSON_PADDING));
  const simdjson::ondemand::raw_json_string escaped(reinterpret_cast<const std::uint8_t*>(quote + 1));
  Token token;
  if (unescaper_->parser.unescape(escaped, out).get(token.text) == simdjson::SUCCESS) token.end = end + 1;
  return token;
}

JsonScalars::Token JsonScalars::read_other_number(const char* begin, const char* digits, const char* digits_end) {
  if (digits == digits_end) {
    if (!allows_non_numbers_) return {};
    if (*begin == '+') ++digits;
    for (const std::string_view word : {"NaN", "Infinity", "INF"}) {
      if (std::string_view(digits, word.size()) != word) continue;
      return {digits + word.size(), Token::Kind::Double, 0, word == "NaN" ? NAN : *begin == '-' ? -HUGE_VAL : HUGE_VAL};
    }
    return {};
  }
  if (*digits == '0' && digits_end - digits > 1) return {};

  Token token{digits_end, Token::Kind::Long};
  if (*digits_end != '.' && (*digits_end | 0x20) != 'e') {
    if (fast_float::from_chars(begin, digits_end, token.whole).ec == std::errc()) return token;
    saw_big_integer = true;
    return {.end = digits_end, .text = {begin, digits_end}};
  }
  // The number's end bounds the library's eight-byte loads.
  const char* end = digits_end + 1;
  while ((*end >= '0' && *end <= '9') || (*end | 0x20) == 'e' || *end == '-' || *end == '+') ++end;
  const auto result = fast_float::from_chars(begin, end, token.real, fast_float::chars_format::json);
  token.kind = Token::Kind::Double;
  token.end = result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
  return token;
}

}  // namespace ovate
