#include "time/time_parser.h"

#include <array>
#include <atomic>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "base/whole_text.h"
#include "time/calendar.h"
#include "time/iso_time.h"
#include "time/time_pattern.h"

namespace ovate {

namespace {

enum class Kind : std::uint8_t { Auto, Iso, Millis, Posix, Micro, Nano, Ruby, Pattern };
constexpr auto kKindNames =
    std::to_array<std::string_view>({"auto", "iso", "millis", "posix", "micro", "nano", "ruby"});

/// What explain_failure may suggest.
constexpr auto kCommonFormats = std::to_array<std::string_view>({"auto",
                                                                 "yyyyMMdd",
                                                                 "yyyyMMddHH",
                                                                 "yyyyMMddHHmmss",
                                                                 "posix",
                                                                 "ruby",
                                                                 "micro",
                                                                 "nano",
                                                                 "yyyy-MM-dd HH:mm:ss Z",
                                                                 "yyyy-MM-dd HH:mm:ss z",
                                                                 "yyyy-MM-dd HH:mm:ss ZZZ",
                                                                 "yyyy/MM/dd",
                                                                 "yyyy/MM/dd HH:mm:ss",
                                                                 "MM/dd/yyyy",
                                                                 "dd/MM/yyyy",
                                                                 "MM/dd/yyyy HH:mm",
                                                                 "dd/MM/yyyy HH:mm",
                                                                 "MM/dd/yyyy HH:mm:ss",
                                                                 "dd/MM/yyyy HH:mm:ss",
                                                                 "dd.MM.yyyy",
                                                                 "dd.MM.yyyy HH:mm:ss",
                                                                 "dd/MMM/yyyy:HH:mm:ss Z",
                                                                 "EEE, dd MMM yyyy HH:mm:ss z"});

std::optional<Instant> if_storable(std::optional<Instant> time) {
  return time && kEternity.contains(*time) ? time : std::nullopt;
}

std::string_view without_quotes(std::string_view text) {
  text = trim(text);
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? trim(text.substr(1, text.size() - 2)) : text;
}

template <class Number>
std::optional<Number> signed_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return whole_text_as<Number>(text);
}

std::optional<std::int64_t> truncated(double number) {
  return std::abs(number) < 0x1p63 ? std::optional(static_cast<std::int64_t>(number)) : std::nullopt;
}

/// Eight to ten digits are a date or seconds, and sixteen are micro- or nanoseconds.
bool is_hardly_millis(std::int64_t number) {
  return (number >= 10'000'000 && number < 10'000'000'000) || number >= 1'000'000'000'000'000;
}

/// A zone's id, or an abbreviation that means one offset. CST, IST, BST and the like mean several.
std::optional<TimeZone> unambiguous_zone(std::string_view name) {
  constexpr auto kHoursAhead = std::to_array<std::pair<std::string_view, int>>({{"UTC", 0},
                                                                                {"GMT", 0},
                                                                                {"UCT", 0},
                                                                                {"EST", -5},
                                                                                {"EDT", -4},
                                                                                {"CDT", -5},
                                                                                {"MST", -7},
                                                                                {"MDT", -6},
                                                                                {"PST", -8},
                                                                                {"PDT", -7},
                                                                                {"HST", -10},
                                                                                {"JST", 9},
                                                                                {"CEST", 2}});
  for (const auto& [abbreviation, hours] : kHoursAhead) {
    if (name == abbreviation) return TimeZone::fixed(hours * static_cast<std::int32_t>(kMillisPerHour));
  }
  const bool is_id = (name.size() > 3 && name.front() >= 'A') || name == "CET" || name == "EET" || name == "WET";
  return is_id ? TimeZone::find(name) : std::nullopt;
}

}  // namespace

struct TimeParser::Rule {
  std::string format;
  Kind kind = Kind::Pattern;
  std::optional<TimePattern> pattern;
  mutable std::atomic<bool> has_applied_zone{false};
  mutable std::atomic<bool> has_kept_fraction{false};

  /// Writes only once, so that threads do not fight over the flag.
  static void raise(std::atomic<bool>& flag) {
    if (!flag) flag = true;
  }

  std::optional<Instant> before_zone_name(std::string_view text) const {
    const std::size_t space = text.rfind(' ');
    if (space == std::string_view::npos) return std::nullopt;
    const auto as_in_druid = parse_iso(text.substr(0, space), IsoDialect::AllowSpace);
    const auto zone = as_in_druid ? unambiguous_zone(text.substr(space + 1)) : std::nullopt;
    const auto time = zone ? parse_iso(text.substr(0, space), IsoDialect::AllowSpace, *zone) : std::nullopt;
    if (time && time != as_in_druid) raise(has_applied_zone);
    return time;
  }

  std::optional<Instant> from_long(std::int64_t number) const {
    switch (kind) {
      case Kind::Millis:
        return number;
      case Kind::Micro:
        return number / 1000;
      case Kind::Nano:
        return number / 1'000'000;
      case Kind::Posix:
      case Kind::Ruby:
        return __builtin_mul_overflow(number, 1000, &number) ? std::nullopt : std::optional(number);
      default:
        return is_hardly_millis(number) ? std::nullopt : std::optional(number);
    }
  }

  std::optional<Instant> from_double(double number) const {
    if (kind == Kind::Ruby) return truncated(number * 1000);
    const auto whole = truncated(number);
    return whole ? from_long(*whole) : std::nullopt;
  }

  std::optional<Instant> from_text(std::string_view text) const {
    if (pattern) return pattern->parse(text);
    if (kind == Kind::Ruby || (kind == Kind::Posix && text.find('.') != std::string_view::npos)) {
      const auto seconds = signed_number<double>(text);
      if (seconds && kind == Kind::Posix) raise(has_kept_fraction);
      return seconds ? truncated(*seconds * 1000) : std::nullopt;
    }
    const auto number = signed_number<std::int64_t>(text);
    if (number && !(kind == Kind::Iso && text.size() <= 4)) return from_long(*number);
    if (kind == Kind::Iso) return parse_iso(text);
    if (kind != Kind::Auto) return std::nullopt;
    const auto time = parse_iso(text, IsoDialect::AllowSpace);
    return time ? time : before_zone_name(text);
  }
};

TimeParser::TimeParser(std::string_view format) {
  const auto rule = std::make_shared<Rule>();
  rule->format = format;
  rule->kind = static_cast<Kind>(std::ranges::find(kKindNames, lower_ascii(format)) - kKindNames.begin());
  if (rule->kind == Kind::Pattern) rule->pattern.emplace(format);
  rule_ = rule;
}

const std::string& TimeParser::format() const { return rule_->format; }

std::optional<Instant> TimeParser::parse(std::string_view text) const {
  if (rule_->kind <= Kind::Iso && text.size() >= 10 && text[4] == '-') {
    const auto time = parse_iso(text, rule_->kind == Kind::Auto ? IsoDialect::AllowSpace : IsoDialect::Strict);
    if (time) return time;
  }
  return if_storable(rule_->from_text(without_quotes(text)));
}

std::optional<Instant> TimeParser::parse(std::int64_t number) const {
  if (rule_->pattern || rule_->kind == Kind::Iso) return parse(number_text(number));
  return if_storable(rule_->from_long(number));
}

std::optional<Instant> TimeParser::parse(double number) const {
  if (rule_->pattern || rule_->kind == Kind::Iso) return parse(number_text(number));
  return if_storable(rule_->from_double(number));
}

std::vector<std::string> TimeParser::corrections() const {
  std::vector<std::string> made;
  if (rule_->has_applied_zone)
    made.emplace_back("times that end in a zone's name are in that zone; Druid reads them as UTC");
  if (rule_->has_kept_fraction) made.emplace_back("posix times with a fraction are kept; Druid skips their rows");
  return made;
}

std::string TimeParser::explain_failure(std::string_view value) const {
  constexpr Interval kLikely{0, days_since_epoch(2100, 1, 1) * kMillisPerDay};
  static const std::vector<TimeParser> parsers(kCommonFormats.begin(), kCommonFormats.end());
  const auto number = signed_number<std::int64_t>(without_quotes(value));
  std::vector<std::string> fitting;
  for (const TimeParser& parser : parsers) {
    const auto time = parser.parse(value);
    const Kind kind = parser.rule_->kind;
    // Any number fits these, but then lands in January 1970.
    const bool is_noise = (kind == Kind::Micro || kind == Kind::Nano) && time < 365 * kMillisPerDay;
    if (time && kLikely.contains(*time) && !is_noise && kind != (number ? Kind::Ruby : Kind::Posix)) {
      fitting.push_back(text("{} gives {}", quoted_excerpt(parser.format()), format_instant(*time)));
    }
  }
  const bool is_doubtful = rule_->kind <= Kind::Iso && number && is_hardly_millis(*number);
  const std::string problem = is_doubtful
                                  ? text("is hardly milliseconds, as the time format {} would take it", format())
                                  : text("does not fit the time format {}", quoted_excerpt(format()));
  return fitting.empty() ? problem : text("{}; the format {}", problem, join(fitting, ", and "));
}

}  // namespace ovate
