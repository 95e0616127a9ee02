#pragma once

#include <bit>
#include <cstdint>
#include <limits>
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
/// `padded` is as in StringTable.
Ranking<std::string_view> rank_strings(std::span<const std::string_view> texts, bool padded = false);
/// Doubles rank as Java's Double.compare does: -0.0 before 0.0, and NaN last.
Ranking<std::int64_t> rank_numbers(std::span<const std::int64_t> numbers);
Ranking<double> rank_numbers(std::span<const double> numbers);

/// Renumbers `ids` from 0 without changing their order, and returns the old ids that were in use, ascending.
Buffer<std::uint32_t> close_gaps(Buffer<std::uint32_t>& ids, std::size_t id_limit);
/// The same rows over a sorted table that holds just the strings in use.
StringColumn with_sorted_table(StringColumn column);

/// There must be numbers.
std::pair<std::int64_t, std::int64_t> least_and_greatest(std::span<const std::int64_t> numbers);
std::pair<std::uint32_t, std::uint32_t> least_and_greatest(std::span<const std::uint32_t> numbers);

/// Sorts ascending with the processor's vector instructions.
void sort_keys(std::span<std::uint64_t> keys);
void sort_keys(std::span<std::uint32_t> keys);

/// A double as a long that sorts in the same order, and back.
constexpr std::int64_t ordered_bits(double number) {
  const auto bits = std::bit_cast<std::int64_t>(number != number ? std::numeric_limits<double>::quiet_NaN() : number);
  return bits ^ ((bits >> 63) & std::numeric_limits<std::int64_t>::max());
}
constexpr double from_ordered_bits(std::int64_t bits) {
  return std::bit_cast<double>(bits ^ ((bits >> 63) & std::numeric_limits<std::int64_t>::max()));
}

}  // namespace ovate
