#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/arena.h"
#include "input/text/short_scan.h"

namespace ovate {

/// Up to seven characters, to be compared with eight bytes at once.
struct ShortLiteral {
  static_assert(std::endian::native == std::endian::little);

  consteval ShortLiteral(const char* text) {
    for (; *text != 0; ++text, unused_bits -= 8) word |= static_cast<std::uint64_t>(*text) << (64 - unused_bits);
  }

  std::uint64_t word = 0;
  int unused_bits = 64;
};

/// Reads and validates JSON's strings, numbers and literals where they stand in a padded text, which a control
/// character must end. Each function returns the end of what it has read, or nullptr if that is malformed.
class JsonScalars {
 public:
  /// `allows_non_numbers` admits NaN and the infinities.
  explicit JsonScalars(bool allows_non_numbers);
  ~JsonScalars();

  /// Holds the strings that had escapes.
  Arena arena;
  /// Set on reading a whole number beyond 64 bits, which is passed on as a string so that no digit is lost.
  bool saw_big_integer = false;

  /// Calls one of the sink's set_null, set_bool, set_long, set_double and set_string.
  template <class Sink>
  HWY_INLINE const char* read(const char* at, Sink sink) {
    if (*at == '"') {
      std::string_view text;
      at = read_string(at, text);
      sink.set_string(text);
      return at;
    }
    if (*at < 'a') return read_number(at, sink);
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    if (begins_with(word, "null")) return sink.set_null(), at + 4;
    // With no branch between the two, since it could not be predicted.
    const int is_true = begins_with(word, "true");
    const int is_false = begins_with(word, "false");
    sink.set_bool(is_true != 0);
    return is_true + is_false != 0 ? at + 4 + is_false : nullptr;
  }

  HWY_INLINE const char* read_string(const char* quote, std::string_view& text) {
    const char* end = find_special(quote + 1);
    if (*end != '"') [[unlikely]] {
      const Token token = read_escaped_string(quote, end);
      text = token.text;
      return token.end;
    }
    text = {quote + 1, end};
    return end + 1;
  }

 private:
  HWY_INLINE static bool begins_with(std::uint64_t word, ShortLiteral literal) {
    return (word ^ literal.word) << literal.unused_bits == 0;
  }

  struct Token {
    enum class Kind : std::uint8_t { Long, Double, String };

    const char* end = nullptr;
    Kind kind = Kind::String;
    std::int64_t whole = 0;
    double real = 0;
    std::string_view text;
  };

  HWY_INLINE static const char* find_special(const char* at) {
    for (;; at += 2 * SixteenBytes::kSize) {
      const std::uint32_t found = SixteenBytes(at).special_in_json() | SixteenBytes(at + 16).special_in_json() << 16;
      if (found != 0) return at + std::countr_zero(found);
    }
  }

  template <class Sink>
  HWY_INLINE const char* read_number(const char* at, Sink sink) {
    const bool is_negative = *at == '-';
    const char* const digits = at + std::size_t{is_negative};
    const char* end = digits;
    std::uint64_t magnitude = 0;
    for (unsigned digit = 0; (digit = static_cast<unsigned>(*end - '0')) < 10; ++end)
      magnitude = magnitude * 10 + digit;
    const std::size_t count = end - digits;
    if (count - 1 < 18 && *end != '.' && (*end | 0x20) != 'e' && (*digits != '0' || count == 1)) {
      sink.set_long(static_cast<std::int64_t>(is_negative ? -magnitude : magnitude));
      return end;
    }
    const Token token = read_other_number(at, digits, end);
    if (token.kind == Token::Kind::Double) {
      sink.set_double(token.real);
    } else {
      token.kind == Token::Kind::Long ? sink.set_long(token.whole) : sink.set_string(token.text);
    }
    return token.end;
  }

  Token read_escaped_string(const char* quote, const char* first_special);
  Token read_other_number(const char* begin, const char* digits, const char* digits_end);

  struct Unescaper;
  std::unique_ptr<Unescaper> unescaper_;
  bool allows_non_numbers_;
};

}  // namespace ovate
