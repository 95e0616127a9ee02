#pragma once

#include <cstdint>
#include <string_view>

namespace ovate {

/// Druid's string comparators.
enum class StringOrder : std::uint8_t { Lexicographic, Numeric, Alphanumeric, Length, Version };

/// Negative, zero or positive. Null, a view with no data, comes first.
int compare_strings(StringOrder order, std::string_view left, std::string_view right);

}  // namespace ovate
