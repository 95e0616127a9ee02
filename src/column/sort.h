#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "column/column.h"

namespace ovate {

/// Where each of some values stands among the distinct ones.
template <class T>
struct Ranking {
  /// Ascending.
  Buffer<T> distinct;
  /// For each given value, its index in `distinct`.
  Buffer<std::uint32_t> ranks;
};

/// In the order of Druid's dictionaries: null first, then by compare_as_java. `distinct` views the given bytes.
Ranking<std::string_view> rank_strings(std::span<const std::string_view> texts);
/// Doubles rank as Java's Double.compare does: -0.0 before 0.0, and NaN last.
Ranking<std::int64_t> rank_numbers(std::span<const std::int64_t> numbers);
Ranking<double> rank_numbers(std::span<const double> numbers);

/// The same rows over a sorted table that holds just the strings in use.
StringColumn with_sorted_table(const StringColumn& column);

}  // namespace ovate
