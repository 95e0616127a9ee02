#pragma once

#include <span>

#include "time/interval.h"

// Searches among ascending intervals that do not overlap.

namespace ovate {

inline auto first_ending_after(std::span<const Interval> intervals, Instant time) {
  return std::ranges::upper_bound(intervals, time, {}, &Interval::end);
}

/// The one that holds `time`, if any does.
inline const Interval* interval_around(std::span<const Interval> intervals, Instant time) {
  const auto next = first_ending_after(intervals, time);
  return next != intervals.end() && next->contains(time) ? &*next : nullptr;
}

/// The stretch between two of them, for a time that none holds.
inline Interval gap_around(std::span<const Interval> intervals, Instant time) {
  const auto next = first_ending_after(intervals, time);
  return {next == intervals.begin() ? kMinInstant : std::prev(next)->end,
          next == intervals.end() ? kMaxInstant : next->start};
}

}  // namespace ovate
