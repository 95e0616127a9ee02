#pragma once

#include <cstdint>

namespace ovate {

inline constexpr std::int64_t kMillisPerSecond = 1000;
inline constexpr std::int64_t kMillisPerMinute = 60 * kMillisPerSecond;
inline constexpr std::int64_t kMillisPerHour = 60 * kMillisPerMinute;
inline constexpr std::int64_t kMillisPerDay = 24 * kMillisPerHour;

/// The whole years that milliseconds in 64 bits can count. std::chrono's calendar ends at 32767.
inline constexpr std::int64_t kMinYear = -292'275'054;
inline constexpr std::int64_t kMaxYear = 292'278'993;

/// Each rounds toward minus infinity. The divisor must be positive.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

constexpr bool is_leap_year(std::int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

constexpr int days_in_month(std::int64_t year, int month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return 30 + ((month + month / 8) & 1);
}

/// Days since 1970 of a date in the Gregorian calendar, extended backward through the year 0.
constexpr std::int64_t days_since_epoch(std::int64_t year, int month, int day) {
  // Counts from March, so that a leap day ends its year, and from an era so early that nothing is negative.
  constexpr std::int64_t kEras = 1'000'000;
  const auto years = static_cast<std::uint32_t>(year + 400 * kEras - (month <= 2 ? 1 : 0));
  const auto months = static_cast<std::uint32_t>(month <= 2 ? month + 9 : month - 3);
  const std::int64_t days = std::int64_t{365} * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;
  return days + day - 719'469 - 146'097 * kEras;
}

/// What a calendar and a clock show. For a time zone, pass TimeZone::to_local(instant).
struct CalendarTime {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int millisecond = 0;

  static CalendarTime from_millis(std::int64_t millis);
  std::int64_t to_millis() const;

  /// Monday is 1.
  int day_of_week() const;
  int day_of_year() const;
  /// ISO's week, from 1, and the year that it belongs to.
  int week_of_year() const;
  std::int64_t week_year() const;
};

/// Days since 1970 of the Monday that starts a year's first ISO week.
std::int64_t first_day_of_week_year(std::int64_t year);

}  // namespace ovate
