#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/value.h"

namespace ovate {

// Java's string operations on valid UTF-8. Lengths and positions count UTF-16 code units.

std::size_t utf16_length(std::string_view text);
/// Positions may lie beyond the end. Half of a character becomes "?", which is what Druid stores for it.
std::string utf16_slice(std::string_view text, std::size_t begin, std::size_t end = std::string::npos);
std::u16string to_utf16(std::string_view text);
/// Reuses the memory of `wide`.
void to_utf16(std::string_view text, std::u16string& wide);
/// Half of a character becomes "?".
std::string from_utf16(std::u16string_view text);
/// The bytes of the character that `text` starts with.
std::string_view first_character(std::string_view text);

std::string to_upper_case(std::string_view text);
std::string to_lower_case(std::string_view text);
/// The same for texts that differ only in letter case.
std::string fold_case(std::string_view text);

/// A finite number with `decimals` digits after the point, or for a negative count with as many zeros before it. As in
/// Java, it is the shortest decimal spelling that is rounded, half away from zero.
std::string round_to_text(double number, int decimals);
/// Java's String.format. Throws Error for a conversion that is unknown, or does not suit its argument.
std::string java_format(std::string_view pattern, std::span<const Value> arguments);

}  // namespace ovate
