#include "expression/java_string.h"

#include <simdutf.h>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwctype>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

locale_t unicode_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) fail("changing the case of letters beyond ASCII needs the system's C.UTF-8 locale");
  return locale;
}

/// `change` appends what becomes of the character at a position.
template <class Change>
std::string map_characters(std::string_view text, Change change) {
  std::u32string wide(text.size(), 0);
  wide.resize(simdutf::convert_utf8_to_utf32(text.data(), text.size(), wide.data()));
  std::u32string changed;
  for (std::size_t i = 0; i < wide.size(); ++i) change(wide, i, changed);
  std::string out(4 * changed.size(), 0);
  out.resize(simdutf::convert_utf32_to_utf8(changed.data(), changed.size(), out.data()));
  return out;
}

}  // namespace

std::size_t utf16_length(std::string_view text) { return simdutf::utf16_length_from_utf8(text.data(), text.size()); }

std::string utf16_slice(std::string_view text, std::size_t begin, std::size_t end) {
  if (begin >= std::min(end, text.size())) return "";
  if (is_ascii(text.substr(0, end))) return std::string(text.substr(begin, end - begin));
  const std::u16string wide = to_utf16(text);
  return from_utf16(std::u16string_view(wide).substr(std::min(begin, wide.size()), end - begin));
}

void to_utf16(std::string_view text, std::u16string& wide) {
  wide.resize(text.size());
  wide.resize(simdutf::convert_utf8_to_utf16(text.data(), text.size(), wide.data()));
}

std::u16string to_utf16(std::string_view text) {
  std::u16string wide;
  to_utf16(text, wide);
  return wide;
}

std::string from_utf16(std::u16string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t valid = simdutf::validate_utf16_with_errors(text.data(), text.size()).count;
    const std::size_t start = out.size();
    out.resize(start + 3 * valid);
    out.resize(start + simdutf::convert_utf16_to_utf8(text.data(), valid, out.data() + start));
    if (valid < text.size()) out += '?';
    text.remove_prefix(std::min(valid + 1, text.size()));
  }
  return out;
}

std::string_view first_character(std::string_view text) {
  return text.empty() ? text : text.substr(0, std::max(1, std::countl_one(static_cast<unsigned char>(text[0]))));
}

std::string to_upper_case(std::string_view text) {
  if (is_ascii(text)) {
    std::string out(text);
    for (char& c : out) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return out;
  }
  return map_characters(text, [](const std::u32string& wide, std::size_t i, std::u32string& out) {
    constexpr const char32_t* kLigatures[] = {U"FF", U"FI", U"FL", U"FFI", U"FFL", U"ST", U"ST"};
    if (wide[i] == U'ß') {
      out += U"SS";
    } else if (wide[i] >= U'ﬀ' && wide[i] <= U'ﬆ') {
      out += kLigatures[wide[i] - U'ﬀ'];
    } else {
      out += static_cast<char32_t>(towupper_l(wide[i], unicode_locale()));
    }
  });
}

std::string to_lower_case(std::string_view text) {
  if (is_ascii(text)) return lower_ascii(text);
  return map_characters(text, [](const std::u32string& wide, std::size_t i, std::u32string& out) {
    const auto is_letter = [&](std::size_t at) { return at < wide.size() && iswalpha_l(wide[at], unicode_locale()); };
    if (wide[i] == U'İ') {
      out += U"i\u0307";
    } else if (wide[i] == U'Σ' && is_letter(i - 1) && !is_letter(i + 1)) {
      out += U'ς';
    } else {
      out += static_cast<char32_t>(towlower_l(wide[i], unicode_locale()));
    }
  });
}

std::string fold_case(std::string_view text) {
  if (is_ascii(text)) return lower_ascii(text);
  return map_characters(text, [](const std::u32string& wide, std::size_t i, std::u32string& out) {
    out += static_cast<char32_t>(towlower_l(towupper_l(wide[i], unicode_locale()), unicode_locale()));
  });
}

}  // namespace ovate
