#include "time/time_pattern.h"

#include <array>
#include <cstdlib>

#include "base/error.h"
#include "time/time_text.h"

namespace ovate {

namespace {

using Token = TimePattern::Token;
using Names = std::span<const std::string_view>;

constexpr auto kMonths =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});
constexpr auto kWeekdays =
    std::to_array<std::string_view>({"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});
constexpr auto kHalfDays = std::to_array<std::string_view>({"AM", "PM"});
constexpr auto kEras = std::to_array<std::string_view>({"BC", "AD"});
/// The only names that Joda reads for the letter z.
constexpr auto kZoneNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"UTC", "UTC"},
    {"UT", "UTC"},
    {"GMT", "UTC"},
    {"EST", "America/New_York"},
    {"EDT", "America/New_York"},
    {"CST", "America/Chicago"},
    {"CDT", "America/Chicago"},
    {"MST", "America/Denver"},
    {"MDT", "America/Denver"},
    {"PST", "America/Los_Angeles"},
    {"PDT", "America/Los_Angeles"},
});

bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

/// The fields that a text states.
class Reading {
 public:
  Reading(std::string_view text, TimeZone zone) : scanner_(text), zone_(zone) {}

  bool scan(const Token& token, bool before_number) {
    const auto count = static_cast<std::size_t>(std::min(token.count, 9));
    switch (token.letter) {
      case 0:
        return token.literal.size() == 1 && scanner_.take(token.literal[0]) ? true : scanner_.take(token.literal);
      case 'y':
      case 'Y':
        return scan_year(year_, count, before_number);
      case 'x':
        return scan_year(week_year_, count, before_number);
      case 'C':
        return scan_number(century_, count, 0, 2'922'789);
      case 'G':
        return scan_name(era_, kEras);
      case 'M':
        return count >= 3 ? scan_name(month_, kMonths) : scan_number(month_, 2, 1, 12);
      case 'w':
        return scan_number(week_, std::max(count, 2UL), 1, 53);
      case 'D':
        return scan_number(day_of_year_, std::max(count, 3UL), 1, 366);
      case 'd':
        return scan_number(day_, std::max(count, 2UL), 1, 31);
      case 'E':
        return scan_name(weekday_, kWeekdays);
      case 'e':
        return scan_number(weekday_, count, 1, 7);
      case 'a':
        return scan_name(half_day_, kHalfDays);
      case 'H':
        return scan_number(hour_, std::max(count, 2UL), 0, 23);
      case 'k':
        return scan_number(hour_, std::max(count, 2UL), 1, 24);
      case 'K':
        return scan_number(half_day_hour_, std::max(count, 2UL), 0, 11);
      case 'h':
        return scan_number(half_day_hour_, std::max(count, 2UL), 1, 12);
      case 'm':
        return scan_number(minute_, std::max(count, 2UL), 0, 59);
      case 's':
        return scan_number(second_, std::max(count, 2UL), 0, 59);
      case 'S':
        return (millis_ = scanner_.fraction(static_cast<std::size_t>(token.count), 1000)).has_value();
      case 'z':
        return scan_zone_name();
      default:
        return count >= 3 ? scan_zone_id() : (offset_ = scanner_.offset()).has_value();
    }
  }

  std::optional<Instant> finish() const {
    const auto days = scanner_.at_end() ? date() : std::nullopt;
    if (!days) return std::nullopt;
    const std::int64_t hour = hour_ ? *hour_ % 24 : half_day_hour_.value_or(0) % 12 + (half_day_ == 2 ? 12 : 0);
    const std::int64_t local = *days * kMillisPerDay + hour * kMillisPerHour + minute_.value_or(0) * kMillisPerMinute +
                               second_.value_or(0) * kMillisPerSecond + millis_.value_or(0);
    return offset_ ? local - *offset_ : zone_.from_existing_local(local);
  }

 private:
  using Field = std::optional<std::int64_t>;

  bool scan_number(Field& field, std::size_t digits, int least, int most) {
    field = scanner_.number(1, digits);
    return field && *field >= least && *field <= most;
  }

  /// Counts from 1.
  bool scan_name(Field& field, Names names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!scanner_.take(names[i].substr(0, 3))) continue;
      if (names[i].size() > 3) scanner_.take(names[i].substr(3));
      field = i + 1;
      return true;
    }
    return false;
  }

  bool scan_year(Field& field, std::size_t count, bool before_number) {
    if (count == 2 && scanner_.digits_ahead(before_number ? 2 : 3) == 2) {
      static const std::int64_t earliest = CalendarTime::from_millis(now()).year - 80;
      field = earliest + floor_mod(scanner_.number(2, 2).value_or(0) - earliest, 100);
      return true;
    }
    field = scanner_.signed_number(before_number ? count : 9);
    return field && *field > kMinYear && *field < kMaxYear;
  }

  bool scan_zone_name() {
    const auto name = std::ranges::find_if(kZoneNames, [&](const auto& entry) { return scanner_.take(entry.first); });
    if (name != kZoneNames.end()) zone_ = TimeZone::named(name->second);
    return name != kZoneNames.end();
  }

  bool scan_zone_id() {
    constexpr std::size_t kLongestId = 32;
    const std::string_view rest = scanner_.rest().substr(0, kLongestId);
    for (std::size_t length = std::min(rest.size(), rest.find(' ')); length > 0; --length) {
      if (const auto zone = TimeZone::find(rest.substr(0, length))) {
        zone_ = *zone;
        scanner_.skip(length);
        return true;
      }
    }
    return false;
  }

  std::int64_t year() const {
    if (year_) return era_ == 1 ? -*year_ : *year_;
    if (century_) return *century_ * 100;
    // Joda's choice for a date with no year is a leap year.
    return week_year_.value_or(month_ || day_ || day_of_year_ || week_ || weekday_ ? 2000 : 1970);
  }

  /// Days since 1970. Where two fields disagree, Joda lets one of them move the date; here the text does not fit.
  std::optional<std::int64_t> date() const {
    const auto month = static_cast<int>(month_.value_or(1));
    if (day_ > days_in_month(year(), month)) return std::nullopt;
    std::int64_t days = days_since_epoch(year(), month, static_cast<int>(day_.value_or(1)));
    if (!day_of_year_ && !week_ && !weekday_ && !week_year_) return days;

    if (day_of_year_) {
      days = days_since_epoch(year(), 1, 1) + *day_of_year_ - 1;
    } else if (!day_ && (week_ || !month_)) {
      days =
          first_day_of_week_year(week_year_.value_or(year())) + 7 * (week_.value_or(1) - 1) + weekday_.value_or(1) - 1;
    }
    const auto shown = CalendarTime::from_millis(days * kMillisPerDay);
    const auto agrees = [](Field field, int value) { return !field || *field == value; };
    const bool consistent = agrees(month_, shown.month) && agrees(day_, shown.day) &&
                            agrees(week_, shown.week_of_year()) && agrees(day_of_year_, shown.day_of_year()) &&
                            (!year_ || agrees(weekday_, shown.day_of_week()));
    return consistent ? std::optional(days) : std::nullopt;
  }

  TimeScanner scanner_;
  TimeZone zone_;
  Field era_, century_, year_, week_year_, month_, week_, day_of_year_, day_, weekday_;
  Field half_day_, hour_, half_day_hour_, minute_, second_, millis_, offset_;
};

std::int64_t number_for(char letter, const CalendarTime& shown) {
  switch (letter) {
    case 'y':
      return shown.year;
    case 'Y':
      return std::abs(shown.year);
    case 'x':
      return shown.week_year();
    case 'C':
      return std::abs(shown.year) / 100;
    case 'M':
      return shown.month;
    case 'w':
      return shown.week_of_year();
    case 'D':
      return shown.day_of_year();
    case 'd':
      return shown.day;
    case 'e':
      return shown.day_of_week();
    case 'H':
      return shown.hour;
    case 'k':
      return (shown.hour + 23) % 24 + 1;
    case 'K':
      return shown.hour % 12;
    case 'h':
      return (shown.hour + 11) % 12 + 1;
    case 'm':
      return shown.minute;
    default:
      return shown.second;
  }
}

void append_digits(std::string& out, const Token& token, const CalendarTime& shown) {
  if (token.letter == 'S') {
    const std::size_t start = out.size();
    append_padded(out, shown.millisecond, 3);
    out.resize(start + static_cast<std::size_t>(token.count), '0');
    return;
  }
  const bool is_short_year = token.count == 2 && (token.letter == 'y' || token.letter == 'Y' || token.letter == 'x');
  const std::int64_t number = number_for(token.letter, shown);
  append_padded(out, is_short_year ? std::abs(number) % 100 : number, token.count);
}

void append_words(std::string& out, const Token& token, const CalendarTime& shown, Instant time, TimeZone zone) {
  const auto name = [&](Names names, int number) {
    out += names[static_cast<std::size_t>(number - 1)].substr(0, token.count >= 4 ? std::string_view::npos : 3);
  };
  switch (token.letter) {
    case 0:
      out += token.literal;
      break;
    case 'G':
      name(kEras, shown.year > 0 ? 2 : 1);
      break;
    case 'M':
      name(kMonths, shown.month);
      break;
    case 'E':
      name(kWeekdays, shown.day_of_week());
      break;
    case 'a':
      name(kHalfDays, shown.hour / 12 + 1);
      break;
    case 'z':
      out += zone.abbreviation(time);
      break;
    default:
      if (token.count >= 3) {
        out += zone.id();
      } else {
        append_offset(out, zone.offset_at(time) / kMillisPerMinute * kMillisPerMinute, token.count == 2 ? ":" : "");
      }
  }
}

}  // namespace

bool TimePattern::Token::is_number() const {
  return letter == 'M' ? count < 3 : letter != 0 && std::string_view("GEazZ").find(letter) == std::string_view::npos;
}

TimePattern::TimePattern(std::string_view pattern) {
  if (pattern.empty()) refuse("a time pattern cannot be empty");
  bool quoted = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter == '\'' && !pattern.substr(at).starts_with("''")) {
      quoted = !quoted;
    } else if (quoted || !is_letter(letter)) {
      if (tokens_.empty() || tokens_.back().letter != 0) tokens_.emplace_back();
      tokens_.back().literal += letter;
      if (letter == '\'') ++at;
    } else if (std::string_view("GCYxweEyDMdaKhHkmsSzZ").find(letter) == std::string_view::npos) {
      refuse("the letter {} means nothing in the Joda time pattern {}; put literal text in single quotes", letter,
             quoted_excerpt(pattern));
    } else {
      if (at == 0 || pattern[at - 1] != letter) tokens_.push_back({.letter = letter});
      ++tokens_.back().count;
    }
  }
}

std::optional<Instant> TimePattern::parse(std::string_view text, TimeZone zone) const {
  Reading reading(text, zone);
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const bool is_year = (tokens_[i].letter | 0x20) == 'y' || tokens_[i].letter == 'x';
    if (!reading.scan(tokens_[i], is_year && i + 1 < tokens_.size() && tokens_[i + 1].is_number())) return std::nullopt;
  }
  return reading.finish();
}

void TimePattern::append(std::string& out, Instant time, TimeZone zone) const {
  const auto shown = CalendarTime::from_millis(zone.to_local(time));
  for (const Token& token : tokens_) {
    if (token.is_number()) {
      append_digits(out, token, shown);
    } else {
      append_words(out, token, shown, time, zone);
    }
  }
}

std::string TimePattern::format(Instant time, TimeZone zone) const {
  std::string out;
  append(out, time, zone);
  return out;
}

}  // namespace ovate
