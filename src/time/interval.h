#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace ovate {

class Value;

/// Milliseconds since 1970 in UTC.
using Instant = std::int64_t;

/// The ends of Druid's ALL chunk.
inline constexpr Instant kMinInstant = std::numeric_limits<Instant>::min() / 2;
inline constexpr Instant kMaxInstant = std::numeric_limits<Instant>::max() / 2;

Instant now();
/// As Druid prints it: 2024-01-02T03:04:05.000Z.
std::string format_instant(Instant time);
/// ISO 8601, from a year alone to fractions and offsets. Throws BadRequest.
Instant parse_instant(std::string_view text);

/// Holds its start and not its end.
struct Interval {
  Instant start = 0;
  Instant end = 0;

  bool empty() const { return start >= end; }
  bool contains(Instant time) const { return start <= time && time < end; }
  bool contains(Interval other) const { return start <= other.start && other.end <= end; }
  bool overlaps(Interval other) const { return start < other.end && other.start < end; }
  /// Empty if they do not overlap.
  Interval intersect(Interval other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  /// The least interval that holds both.
  Interval hull(Interval other) const { return {std::min(start, other.start), std::max(end, other.end)}; }
  auto operator<=>(const Interval&) const = default;
};

inline constexpr Interval kEternity{kMinInstant, kMaxInstant};

std::string format_interval(Interval interval);
Value intervals_to_json(const std::vector<Interval>& intervals);
/// START/END, START/PERIOD or PERIOD/END. Throws BadRequest.
Interval parse_interval(std::string_view text);
/// The same instants, as ascending intervals that neither overlap nor touch.
std::vector<Interval> condense(std::vector<Interval> intervals);
/// The same, but those that only touch stay apart.
std::vector<Interval> join_overlapping(std::vector<Interval> intervals);

}  // namespace ovate
