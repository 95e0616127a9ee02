#include "base/strings.h"
#include "expression/functions/text_argument.h"
#include "time/calendar.h"
#include "time/granularity.h"
#include "time/iso_time.h"
#include "time/period.h"
#include "time/time_pattern.h"

namespace ovate {
namespace {

using Long = std::int64_t;
using Clock = const CalendarTime&;

TimeZone zone_of(const Value& name) { return name.is_null() ? TimeZone() : TimeZone::named(name.as_string()); }

std::optional<TimePattern> pattern_of(const Value& pattern) {
  return pattern.is_null() ? std::nullopt : std::optional(TimePattern(pattern.as_string()));
}

Instant checked(Long millis) {
  if (!kEternity.contains(millis)) fail("{} milliseconds is too far from 1970", millis);
  return millis;
}

Instant instant_of(const Value& time, TimeZone zone) {
  if (!time.is_string()) return checked(time.as_long());
  if (const auto parsed = parse_iso(time.as_string(), IsoDialect::Strict, zone)) return *parsed;
  fail("{} is not an ISO 8601 time", quoted_excerpt(time.as_string()));
}

Granularity granularity_of(const Arguments& arguments) {
  const TimeZone zone = zone_of(arguments[3]);
  const auto origin = arguments[2].is_null() ? std::nullopt : std::optional(instant_of(arguments[2], zone));
  return Granularity::of_period(Period::parse(arguments[1].as_string()), zone, origin);
}

Prepared floor(const Arguments& arguments) {
  return {.on_long = [buckets = granularity_of(arguments)](Long time) { return buckets.bucket_start(checked(time)); }};
}

Prepared ceil(const Arguments& arguments) {
  return {.on_long = [buckets = granularity_of(arguments)](Long time) {
    const Interval bucket = buckets.bucket(checked(time));
    return bucket.start == time ? time : bucket.end;
  }};
}

Prepared shift(const Arguments& arguments) {
  return {.on_long = [period = Period::parse(arguments[1].as_string()), steps = long_or_zero(arguments[2]),
                      zone = zone_of(arguments[3])](Long time) { return period.add_to(checked(time), steps, zone); }};
}

constexpr std::pair<std::string_view, Long (*)(Clock)> kUnits[] = {
    {"MILLISECOND", [](Clock clock) -> Long { return clock.millisecond; }},
    {"SECOND", [](Clock clock) -> Long { return clock.second; }},
    {"MINUTE", [](Clock clock) -> Long { return clock.minute; }},
    {"HOUR", [](Clock clock) -> Long { return clock.hour; }},
    {"DAY", [](Clock clock) -> Long { return clock.day; }},
    {"DOW", [](Clock clock) -> Long { return clock.day_of_week(); }},
    {"ISODOW", [](Clock clock) -> Long { return clock.day_of_week(); }},
    {"DOY", [](Clock clock) -> Long { return clock.day_of_year(); }},
    {"WEEK", [](Clock clock) -> Long { return clock.week_of_year(); }},
    {"MONTH", [](Clock clock) -> Long { return clock.month; }},
    {"QUARTER", [](Clock clock) -> Long { return (clock.month + 2) / 3; }},
    {"YEAR", [](Clock clock) { return clock.year; }},
    {"ISOYEAR", [](Clock clock) { return clock.year; }},
    {"DECADE", [](Clock clock) { return clock.year / 10; }},
    {"CENTURY", [](Clock clock) { return floor_div(clock.year + 99, 100); }},
    {"MILLENNIUM", [](Clock clock) { return floor_div(clock.year + 999, 1000); }},
};

Prepared extract(const Arguments& arguments) {
  const std::string& name = arguments[1].as_string();
  const auto* unit = std::ranges::find_if(kUnits, [&](auto known) { return equal_ignoring_case(known.first, name); });
  if (unit == std::end(kUnits) && !equal_ignoring_case(name, "EPOCH")) {
    fail("{} is not a unit, such as HOUR, DOW or EPOCH", quoted_excerpt(name));
  }
  return {[unit, zone = zone_of(arguments[2])](const Value& value) -> Value {
    if (value.is_null()) return {};
    const Instant time = instant_of(value, zone);
    if (unit == std::end(kUnits)) return time / kMillisPerSecond;
    const Long part = unit->second(CalendarTime::from_millis(zone.to_local(time)));
    return unit->first == "CENTURY" || unit->first == "MILLENNIUM" ? Value(static_cast<double>(part)) : Value(part);
  }};
}

Prepared parse(const Arguments& arguments) {
  return of_text([pattern = pattern_of(arguments[1]), zone = zone_of(arguments[2])](const std::string& text) {
    const auto time = pattern ? pattern->parse(text, zone) : parse_iso(text, IsoDialect::AllowSpace, zone);
    return time ? Value(*time) : Value();
  });
}

template <Long kUnit>
Prepared parse_or_fail(const Arguments& arguments) {
  return {[pattern = pattern_of(arguments[1])](const Value& value) -> Value {
    const auto time = pattern ? pattern->parse(value.as_string()) : parse_iso(value.as_string());
    if (!time) fail("{} does not fit the time format; timestamp_parse gives null", quoted_excerpt(value.as_string()));
    return *time / kUnit;
  }};
}

Prepared format(const Arguments& arguments) {
  return {[pattern = pattern_of(arguments[1]), zone = zone_of(arguments[2])](const Value& value) -> Value {
    if (to_number(value).is_null()) return {};
    const Instant time = checked(long_or_zero(value));
    return pattern ? pattern->format(time, zone) : format_instant(time, zone);
  }};
}

/// The whole months from the second time to the first.
Value subtract_months(const Arguments& arguments) {
  const TimeZone zone = zone_of(arguments[2]);
  const Instant end = checked(long_or_zero(arguments[0]));
  const Instant start = checked(long_or_zero(arguments[1]));
  const auto [earlier, later] = std::minmax(start, end);
  const auto month_of = [&](Instant time) {
    const CalendarTime clock = CalendarTime::from_millis(zone.to_local(time));
    return 12 * clock.year + clock.month;
  };
  Long months = month_of(later) - month_of(earlier);
  if (Period{.months = 1}.add_to(earlier, months, zone) > later) --months;
  return start <= end ? months : -months;
}

constexpr Function kFunctions[] = {
    prepared("timestamp", 1, 2, Gives::Long, parse_or_fail<1>),
    prepared("unix_timestamp", 1, 2, Gives::Long, parse_or_fail<kMillisPerSecond>),
    prepared("timestamp_floor", 2, 4, Gives::Long, floor),
    prepared("timestamp_ceil", 2, 4, Gives::Long, ceil),
    prepared("timestamp_shift", 3, 4, Gives::Long, shift),
    prepared("timestamp_extract", 2, 3, Gives::Long, extract),
    prepared("timestamp_parse", 1, 3, Gives::Long, parse),
    prepared("timestamp_format", 1, 3, Gives::String, format),
    {"subtract_months", 3, 3, Gives::Long, subtract_months},
};

}  // namespace

std::span<const Function> time_functions() { return kFunctions; }

}  // namespace ovate
