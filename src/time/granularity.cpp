#include "time/granularity.h"

#include <array>

#include "base/error.h"
#include "base/strings.h"
#include "time/calendar.h"

namespace ovate {

namespace {

struct Named {
  std::string_view name;
  Period period;
};

constexpr auto kNamed = std::to_array<Named>({
    {"YEAR", {.years = 1}},
    {"QUARTER", {.months = 3}},
    {"MONTH", {.months = 1}},
    {"WEEK", {.weeks = 1}},
    {"DAY", {.days = 1}},
    {"EIGHT_HOUR", {.hours = 8}},
    {"SIX_HOUR", {.hours = 6}},
    {"HOUR", {.hours = 1}},
    {"THIRTY_MINUTE", {.minutes = 30}},
    {"FIFTEEN_MINUTE", {.minutes = 15}},
    {"TEN_MINUTE", {.minutes = 10}},
    {"FIVE_MINUTE", {.minutes = 5}},
    {"MINUTE", {.minutes = 1}},
    {"SECOND", {.seconds = 1}},
});

constexpr std::int64_t kMillisPerAverageMonth = 2'629'746'000;
constexpr std::int64_t kFirstMonday = 4 * kMillisPerDay;

std::array<std::int32_t, 8> fields_of(const Period& period) {
  return {period.years, period.months,  period.weeks,   period.days,
          period.hours, period.minutes, period.seconds, period.millis};
}

Interval even_bucket(Instant time, std::int64_t length, Instant origin) {
  const Instant start = time - floor_mod(time - origin, length);
  return {start, start + length};
}

Instant read_origin(const JsonReader& json) {
  if (json.value().is_long()) return json.as_long();
  try {
    return std::clamp(parse_instant(json.as_string()), kMinInstant, kMaxInstant);
  } catch (const BadRequest&) {
    json.expected("an ISO 8601 time");
  }
}

Granularity read_period(const JsonReader& json) {
  const auto period = Period::try_parse(json["period"].as_string());
  if (!period || std::ranges::min(fields_of(*period)) < 0 || *period == Period()) {
    json["period"].expected("a positive ISO 8601 period, such as P1D");
  }
  const auto zone = TimeZone::find(json["timeZone"].string_or("UTC"));
  if (!zone) json["timeZone"].expected("a time zone, such as America/New_York or +05:30");
  return Granularity::of_period(*period, *zone,
                                json["origin"] ? std::optional(read_origin(json["origin"])) : std::nullopt);
}

}  // namespace

struct Granularity::Rule {
  enum class Kind : std::uint8_t { None, All, Duration, Period };

  Kind kind = Kind::None;
  Period period;
  TimeZone zone;
  bool has_origin = false;
  Instant origin = 0;
  /// Not 0 if every bucket has this length. One of them then starts at `phase`.
  std::int64_t length = 1;
  std::int64_t phase = 0;

  bool operator==(const Rule&) const = default;

  bool is_compound() const { return std::ranges::count(fields_of(period), 0) < 7; }
  bool is_one_unit() const { return !is_compound() && std::ranges::max(fields_of(period)) == 1; }

  Interval uneven_bucket(Instant time) const {
    if (is_compound()) return bucket_by_steps(time);
    if (const auto exact = period.exact_millis(zone)) return clock_bucket(time, *exact);
    if (has_origin) return bucket_by_count(time);
    const Interval local = local_bucket(zone.to_local(time));
    return {zone.from_local(local.start), zone.from_local(local.end)};
  }

  /// Hours and less, in a zone whose offset changes. As in Druid, several hours take no notice of summer time.
  Interval clock_bucket(Instant time, std::int64_t millis) const {
    if (is_one_unit()) return even_bucket(time, millis, -zone.offset_at(time));
    const std::int64_t drift = floor_mod(zone.offset_at(time) - zone.offset_at(origin), kMillisPerHour);
    return even_bucket(time, millis, period.hours > 0 && origin < 0 ? origin - drift : origin);
  }

  Interval local_bucket(std::int64_t local) const {
    if (const auto exact = period.exact_millis())
      return even_bucket(local, *exact, period.weeks == 1 ? kFirstMonday : 0);
    const auto shown = CalendarTime::from_millis(local);
    const Interval months = even_bucket((shown.year - 1970) * 12 + shown.month - 1, months_in_period(), 0);
    return {Period{.months = 1}.add_to(0, months.start), Period{.months = 1}.add_to(0, months.end)};
  }

  std::int64_t months_in_period() const { return std::int64_t{12} * period.years + period.months; }

  Interval bucket_by_count(Instant time) const {
    const auto exact = period.exact_millis();
    std::int64_t count =
        exact ? (time - origin) / *exact : (time - origin) / kMillisPerAverageMonth / months_in_period();
    while (period.add_to(origin, count, zone) > time) --count;
    while (period.add_to(origin, count + 1, zone) <= time) ++count;
    return {period.add_to(origin, count, zone), period.add_to(origin, count + 1, zone)};
  }

  /// A period such as P1M2D cannot be multiplied: each bucket starts where the one before it ends.
  Interval bucket_by_steps(Instant time) const {
    constexpr int kMaxSteps = 1'000'000;
    Interval bucket{origin, period.add_to(origin, 1, zone)};
    for (int step = 0; !bucket.contains(time); ++step) {
      if (step == kMaxSteps)
        fail("{} is too many periods of {} from their origin", format_instant(time), period.to_string());
      bucket = time < origin ? Interval{period.add_to(bucket.start, -1, zone), bucket.start}
                             : Interval{bucket.end, period.add_to(bucket.end, 1, zone)};
    }
    return bucket;
  }
};

Granularity::Granularity() : Granularity(Rule()) {}

Granularity::Granularity(const Rule& rule) : rule_(std::make_shared<const Rule>(rule)) {}

std::optional<Granularity> Granularity::named(std::string_view name) {
  if (equal_ignoring_case(name, "none")) return Granularity();
  if (equal_ignoring_case(name, "all")) return Granularity(Rule{.kind = Rule::Kind::All, .length = 0});
  for (const Named& named : kNamed) {
    if (equal_ignoring_case(name, named.name)) return of_period(named.period);
  }
  return std::nullopt;
}

Granularity Granularity::of_period(Period period, TimeZone zone, std::optional<Instant> origin) {
  if (std::ranges::min(fields_of(period)) < 0 || period == Period()) {
    refuse("the period of a granularity must be positive, and {} is not", period.to_string());
  }
  Rule rule{.kind = Rule::Kind::Period,
            .period = period,
            .zone = zone,
            .has_origin = origin.has_value(),
            .origin = std::clamp(origin.value_or(zone.from_local(0)), kMinInstant, kMaxInstant),
            .length = 0};
  const auto exact = period.exact_millis(zone);
  if (exact && (zone.is_fixed() || origin)) {
    rule.length = *exact;
    rule.phase = floor_mod(rule.origin + (!origin && period == Period{.weeks = 1} ? kFirstMonday : 0), *exact);
  }
  return Granularity(rule);
}

Interval Granularity::widen(Interval interval) const {
  if (interval.start > kMinInstant) interval.start = bucket(interval.start).start;
  if (interval.end < kMaxInstant) interval.end = bucket(interval.end - 1).end;
  return interval;
}

Granularity Granularity::from_json(const JsonReader& json) {
  const bool is_object = json.value().is_object();
  const std::string type = is_object ? json["type"].as_string() : json.as_string();
  if (is_object && type == "period") return read_period(json);
  if (is_object && type == "duration") {
    const std::int64_t length = json["duration"].as_long();
    if (length <= 0 || length > kMaxInstant) json["duration"].expected("a positive number of milliseconds");
    const Instant origin = json["origin"] ? read_origin(json["origin"]) % length : 0;
    return Granularity(
        Rule{.kind = Rule::Kind::Duration, .origin = origin, .length = length, .phase = floor_mod(origin, length)});
  }
  if (const auto granularity = named(type)) return *granularity;
  if (is_object) json["type"].expected("one of period, duration, all, none");
  json.expected(
      "one of none, second, minute, five_minute, ten_minute, fifteen_minute, thirty_minute, hour, six_hour, "
      "eight_hour, day, week, month, quarter, year, all, or an object of type period or duration");
}

Value Granularity::to_json() const {
  if (is_none()) return Value::object({{"type", "none"}});
  if (is_all()) return Value::object({{"type", "all"}});
  if (rule_->kind == Rule::Kind::Duration) {
    return Value::object(
        {{"type", "duration"}, {"duration", rule_->length}, {"origin", format_instant(rule_->origin)}});
  }
  for (const Named& named : kNamed) {
    if (rule_->period == named.period && rule_->zone == TimeZone() && !rule_->has_origin) return named.name;
  }
  return Value::object({{"type", "period"},
                        {"period", rule_->period.to_string()},
                        {"timeZone", rule_->zone.id()},
                        {"origin", rule_->has_origin ? Value(format_instant(rule_->origin)) : Value()}});
}

bool Granularity::is_none() const { return rule_->kind == Rule::Kind::None; }

bool Granularity::is_all() const { return rule_->kind == Rule::Kind::All; }

TimeZone Granularity::zone() const { return rule_->zone; }

Interval Granularity::bucket(Instant time) const {
  time = std::clamp(time, kMinInstant, kMaxInstant);
  if (rule_->length != 0) return even_bucket(time, rule_->length, rule_->phase);
  return is_all() ? kEternity : rule_->uneven_bucket(time);
}

Instant Granularity::bucket_start(Instant time) const { return is_none() ? time : bucket(time).start; }

bool Granularity::is_aligned(Interval interval) const {
  if (is_all()) return interval == kEternity;
  return bucket_start(interval.start) == interval.start && bucket_start(interval.end) == interval.end;
}

bool Granularity::is_finer_than(const Granularity& other) const {
  const Interval mine = bucket(0);
  const Interval theirs = other.bucket(0);
  return mine.end - mine.start < theirs.end - theirs.start;
}

bool Granularity::operator==(const Granularity& other) const { return *rule_ == *other.rule_; }

}  // namespace ovate
