#include "time/calendar.h"

namespace ovate {

namespace {

int weekday_of(std::int64_t days) { return static_cast<int>(floor_mod(days + 3, 7)) + 1; }

}  // namespace

CalendarTime CalendarTime::from_millis(std::int64_t millis) {
  // An era is 400 years, and starts on the first of March.
  const std::int64_t days = floor_div(millis, kMillisPerDay) + 719'468;
  const std::int64_t era = floor_div(days, 146'097);
  const auto day_of_era = static_cast<int>(days - era * 146'097);
  const int year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36'524 - day_of_era / 146'096) / 365;
  const int since_march = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
  const int months = (5 * since_march + 2) / 153;
  const auto clock = static_cast<int>(floor_mod(millis, kMillisPerDay));
  return {.year = era * 400 + year_of_era + (months >= 10 ? 1 : 0),
          .month = months < 10 ? months + 3 : months - 9,
          .day = since_march - (153 * months + 2) / 5 + 1,
          .hour = clock / 3'600'000,
          .minute = clock / 60'000 % 60,
          .second = clock / 1000 % 60,
          .millisecond = clock % 1000};
}

std::int64_t CalendarTime::to_millis() const {
  return days_since_epoch(year, month, day) * kMillisPerDay + hour * kMillisPerHour + minute * kMillisPerMinute +
         second * kMillisPerSecond + millisecond;
}

int CalendarTime::day_of_week() const { return weekday_of(days_since_epoch(year, month, day)); }

int CalendarTime::day_of_year() const {
  return static_cast<int>(days_since_epoch(year, month, day) - days_since_epoch(year, 1, 1)) + 1;
}

int CalendarTime::week_of_year() const {
  return static_cast<int>((days_since_epoch(year, month, day) - first_day_of_week_year(week_year())) / 7) + 1;
}

std::int64_t CalendarTime::week_year() const {
  const std::int64_t days = days_since_epoch(year, month, day);
  if (days < first_day_of_week_year(year)) return year - 1;
  return days < first_day_of_week_year(year + 1) ? year : year + 1;
}

std::int64_t first_day_of_week_year(std::int64_t year) {
  const std::int64_t january_4 = days_since_epoch(year, 1, 4);
  return january_4 - weekday_of(january_4) + 1;
}

}  // namespace ovate
