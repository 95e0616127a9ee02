#include "time/period.h"

#include <array>
#include <cstdlib>

#include "base/error.h"
#include "time/time_text.h"

namespace ovate {

namespace {

struct Unit {
  std::string_view letter;
  std::int32_t Period::* field;
};
using Units = std::span<const Unit>;
constexpr auto kDateUnits =
    std::to_array<Unit>({{"Y", &Period::years}, {"M", &Period::months}, {"W", &Period::weeks}, {"D", &Period::days}});
constexpr auto kClockUnits = std::to_array<Unit>({{"H", &Period::hours}, {"M", &Period::minutes}});

std::optional<std::int32_t> scan_count(TimeScanner& scanner) {
  const auto count = scanner.signed_number(10);
  if (!count || std::abs(*count) > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return static_cast<std::int32_t>(*count);
}

void scan_units(TimeScanner& scanner, Units units, Period& period) {
  for (const Unit& unit : units) {
    TimeScanner attempt = scanner;
    if (const auto count = scan_count(attempt); count && attempt.take(unit.letter)) {
      period.*unit.field = *count;
      scanner = attempt;
    }
  }
}

bool scan_seconds(TimeScanner& scanner, Period& period) {
  const bool negative = scanner.rest().starts_with('-');
  const auto seconds = scan_count(scanner);
  const auto millis = scanner.take('.') || scanner.take(',') ? scanner.fraction(18, kMillisPerSecond) : 0;
  if (!seconds || !millis) return false;
  period.seconds = *seconds;
  period.millis = static_cast<std::int32_t>(negative ? -*millis : *millis);
  return scanner.take("S");
}

void append_units(std::string& out, Units units, const Period& period) {
  for (const Unit& unit : units) {
    if (period.*unit.field != 0) out += text("{}{}", period.*unit.field, unit.letter);
  }
}

[[noreturn]] void fail_out_of_range() { fail("a period leads to a time that is out of range"); }

std::int64_t plus_multiple(std::int64_t base, std::int64_t count, std::int64_t unit) {
  std::int64_t sum = 0;
  if (__builtin_mul_overflow(count, unit, &sum) || __builtin_add_overflow(base, sum, &sum)) fail_out_of_range();
  return sum;
}

/// Leaves room for a zone's offset.
std::int64_t within_range(std::int64_t millis) {
  constexpr std::int64_t kLimit = days_since_epoch(-kMinYear, 1, 1) * kMillisPerDay - 4000 * 366 * kMillisPerDay;
  if (millis < -kLimit || millis > kLimit) fail_out_of_range();
  return millis;
}

Instant add_months(Instant time, std::int64_t count, std::int64_t months, TimeZone zone) {
  if (months == 0) return time;
  auto shown = CalendarTime::from_millis(zone.to_local(within_range(time)));
  const std::int64_t total = plus_multiple(shown.year * 12 + shown.month - 1, count, months);
  shown.year = floor_div(total, 12);
  if (shown.year <= kMinYear || shown.year >= kMaxYear) fail_out_of_range();
  shown.month = static_cast<int>(floor_mod(total, 12)) + 1;
  shown.day = std::min(shown.day, days_in_month(shown.year, shown.month));
  return zone.from_local(shown.to_millis());
}

std::int64_t whole_days(const Period& period) { return std::int64_t{7} * period.weeks + period.days; }

std::int64_t clock_millis(const Period& period) {
  return period.hours * kMillisPerHour + period.minutes * kMillisPerMinute + period.seconds * kMillisPerSecond +
         period.millis;
}

}  // namespace

std::optional<Period> Period::try_parse(std::string_view text) {
  TimeScanner scanner(text);
  if (!scanner.take("P") || scanner.at_end()) return std::nullopt;
  Period period;
  scan_units(scanner, kDateUnits, period);
  if (scanner.take("T")) {
    if (scanner.at_end()) return std::nullopt;
    scan_units(scanner, kClockUnits, period);
    if (!scanner.at_end() && !scan_seconds(scanner, period)) return std::nullopt;
  }
  return scanner.at_end() ? std::optional(period) : std::nullopt;
}

Period Period::parse(std::string_view text) {
  if (const auto period = try_parse(text)) return *period;
  refuse("{} is not an ISO 8601 period, such as P1D or PT15M", quoted_excerpt(text));
}

std::string Period::to_string() const {
  if (*this == Period()) return "PT0S";
  std::string clock;
  append_units(clock, kClockUnits, *this);
  const std::int64_t rest = seconds * kMillisPerSecond + millis;
  if (rest % 1000 != 0) {
    clock += text("{}{}.{:03}S", rest < 0 ? "-" : "", std::abs(rest) / 1000, std::abs(rest) % 1000);
  } else if (rest != 0) {
    clock += text("{}S", rest / 1000);
  }
  std::string out = "P";
  append_units(out, kDateUnits, *this);
  return clock.empty() ? out : out + "T" + clock;
}

std::optional<std::int64_t> Period::exact_millis(TimeZone zone) const {
  if (years != 0 || months != 0 || (whole_days(*this) != 0 && !zone.is_fixed())) return std::nullopt;
  return whole_days(*this) * kMillisPerDay + clock_millis(*this);
}

Instant Period::add_to(Instant time, std::int64_t count, TimeZone zone) const {
  time = add_months(time, count, std::int64_t{12} * years, zone);
  time = add_months(time, count, months, zone);
  if (whole_days(*this) != 0) {
    const std::int64_t local = zone.to_local(within_range(time));
    time = zone.from_local(within_range(plus_multiple(local, count, whole_days(*this) * kMillisPerDay)));
  }
  return plus_multiple(time, count, clock_millis(*this));
}

}  // namespace ovate
