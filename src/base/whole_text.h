#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace ovate {

/// The number, if all of the text spells one that fits the type. `options` are those of std::from_chars.
template <class Number>
std::optional<Number> whole_text_as(std::string_view text, auto... options) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, options...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace ovate
