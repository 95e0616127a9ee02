#include "time/iso_time.h"

#include <array>
#include <bit>
#include <cstring>

#include "time/time_text.h"

namespace ovate {

namespace {

static_assert(std::endian::native == std::endian::little);

/// Eight bytes of text, checked against a shape such as "0000-00-" all at once.
class DigitWord {
 public:
  [[gnu::always_inline]] DigitWord(const char* text, std::string_view shape) {
    std::uint64_t expected = 0;
    std::uint64_t headroom = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      expected |= static_cast<std::uint64_t>(shape[i]) << (8 * i);
      // Adding this sets a byte's top bit if a digit is above 9, or a separator differs.
      headroom |= std::uint64_t{shape[i] == '0' ? 0x76U : 0x7FU} << (8 * i);
    }
    std::memcpy(&digits_, text, 8);
    digits_ ^= expected;
    fits_ = (((digits_ + headroom) | digits_) & 0x8080'8080'8080'8080) == 0;
  }

  bool fits() const { return fits_; }
  /// The number that the digits at `at` and after it spell.
  int pair(int at) const {
    return static_cast<int>((digits_ >> (8 * at) & 0xFF) * 10 + (digits_ >> (8 * at + 8) & 0xFF));
  }

 private:
  std::uint64_t digits_ = 0;
  bool fits_;
};

bool is_separator(char letter, IsoDialect dialect) {
  return letter == 'T' || letter == 't' || (letter == ' ' && dialect == IsoDialect::AllowSpace);
}

/// What follows the seconds, in milliseconds to add: a fraction, an offset, both or neither.
[[gnu::always_inline]] inline std::optional<std::int64_t> parse_after_seconds(std::string_view text) {
  constexpr std::size_t kWithMillis = 23;
  TimeScanner scanner(text.substr(19));
  std::int64_t millis = 0;
  if (text.size() >= kWithMillis && text[19] == '.') {
    const DigitWord fraction(text.data() + 15, "0:00.000");
    if (!fraction.fits()) return std::nullopt;
    millis = fraction.pair(5) * 10 + (text[22] - '0');
    scanner.skip(4);
    scanner.skip(scanner.digits_ahead(6));
  }
  if (scanner.at_end() || scanner.rest() == "Z") return millis;
  const auto offset = scanner.offset();
  return offset && scanner.at_end() ? std::optional(millis - *offset) : std::nullopt;
}

/// The shapes that nearly all rows have: 2024-01-02, and those that start as 2024-01-02T03:04:05 does.
[[gnu::always_inline]] inline std::optional<Instant> parse_common_shape(std::string_view text, IsoDialect dialect) {
  if (text.size() != 10 && text.size() < 19) return std::nullopt;
  const DigitWord head(text.data(), "0000-00-");
  const DigitWord date(text.data() + 2, "00-00-00");
  if (!head.fits() || !date.fits()) return std::nullopt;
  const int year = head.pair(0) * 100 + head.pair(2);
  const int month = date.pair(3);
  const int day = date.pair(6);
  if (month < 1 || month > 12 || day < 1 || (day > 28 && day > days_in_month(year, month))) return std::nullopt;
  const Instant midnight = days_since_epoch(year, month, day) * kMillisPerDay;
  if (text.size() == 10) return midnight;

  const DigitWord clock(text.data() + 11, "00:00:00");
  if (!clock.fits() || !is_separator(text[10], dialect)) return std::nullopt;
  if (clock.pair(0) > 23 || clock.pair(3) > 59 || clock.pair(6) > 59) return std::nullopt;
  const int seconds = clock.pair(0) * 3600 + clock.pair(3) * 60 + clock.pair(6);
  const auto rest = parse_after_seconds(text);
  return rest ? std::optional(midnight + seconds * kMillisPerSecond + *rest) : std::nullopt;
}

std::optional<int> scan_between(TimeScanner& scanner, std::size_t digits, int least, int most) {
  const auto number = scanner.number(1, digits);
  return number && *number >= least && *number <= most ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<std::int64_t> scan_week_date(TimeScanner& scanner, std::int64_t year) {
  const std::int64_t first = first_day_of_week_year(year);
  const auto week = scan_between(scanner, 2, 1, static_cast<int>((first_day_of_week_year(year + 1) - first) / 7));
  const auto day = scanner.take('-') ? scan_between(scanner, 1, 1, 7) : 1;
  if (!week || !day) return std::nullopt;
  return first + std::int64_t{7} * (*week - 1) + *day - 1;
}

/// Days since 1970 of 2024, 2024-03, 2024-03-07, 2024-067 or 2024-W10-4.
std::optional<std::int64_t> scan_date(TimeScanner& scanner) {
  const auto year = scanner.signed_number(9);
  if (!year || *year <= kMinYear || *year >= kMaxYear) return std::nullopt;
  if (!scanner.take('-')) return days_since_epoch(*year, 1, 1);
  if (scanner.take('W') || scanner.take('w')) return scan_week_date(scanner, *year);
  if (scanner.digits_ahead(3) == 3) {
    const auto day = scan_between(scanner, 3, 1, is_leap_year(*year) ? 366 : 365);
    return day ? std::optional(days_since_epoch(*year, 1, 1) + *day - 1) : std::nullopt;
  }
  const auto month = scan_between(scanner, 2, 1, 12);
  if (!month) return std::nullopt;
  const auto day = scanner.take('-') ? scan_between(scanner, 2, 1, days_in_month(*year, *month)) : 1;
  return day ? std::optional(days_since_epoch(*year, *month, *day)) : std::nullopt;
}

/// Milliseconds since midnight. The last of hours, minutes and seconds may have a fraction.
std::optional<std::int64_t> scan_clock(TimeScanner& scanner) {
  std::int64_t millis = 0;
  for (std::int64_t unit = kMillisPerHour;; unit /= 60) {
    const auto count = scan_between(scanner, 2, 0, unit == kMillisPerHour ? 23 : 59);
    if (!count) return std::nullopt;
    millis += *count * unit;
    if (scanner.take('.') || scanner.take(',')) {
      const auto fraction = scanner.fraction(9, unit);
      return fraction ? std::optional(millis + *fraction) : std::nullopt;
    }
    if (unit == kMillisPerSecond || !scanner.take(':')) return millis;
  }
}

[[gnu::noinline]] std::optional<Instant> parse_any_shape(std::string_view text, IsoDialect dialect, TimeZone zone) {
  TimeScanner scanner(text);
  const auto days = scan_date(scanner);
  if (!days) return std::nullopt;
  std::int64_t local = *days * kMillisPerDay;
  if (scanner.at_end()) return zone.from_existing_local(local);
  if (!is_separator(scanner.rest().front(), dialect)) return std::nullopt;
  scanner.skip(1);
  if (scanner.digits_ahead(1) > 0) {
    const auto clock = scan_clock(scanner);
    if (!clock) return std::nullopt;
    local += *clock;
  }
  if (scanner.at_end()) return zone.from_existing_local(local);
  const auto offset = scanner.offset();
  return offset && scanner.at_end() ? std::optional(local - *offset) : std::nullopt;
}

}  // namespace

std::optional<Instant> parse_iso(std::string_view text, IsoDialect dialect, TimeZone zone) {
  if (zone == TimeZone()) {
    if (const auto time = parse_common_shape(text, dialect)) return time;
  }
  return parse_any_shape(text, dialect, zone);
}

void append_iso(std::string& out, Instant time, TimeZone zone) {
  const std::int64_t offset = zone.offset_at(time);
  const auto shown = CalendarTime::from_millis(time + offset);
  append_padded(out, shown.year, 4);
  auto rest = std::to_array("-00-00T00:00:00.000");
  const auto put_pair = [&](std::size_t at, int number) {
    rest[at] = static_cast<char>('0' + number / 10);
    rest[at + 1] = static_cast<char>('0' + number % 10);
  };
  put_pair(1, shown.month);
  put_pair(4, shown.day);
  put_pair(7, shown.hour);
  put_pair(10, shown.minute);
  put_pair(13, shown.second);
  put_pair(16, shown.millisecond / 10);
  put_pair(17, shown.millisecond % 100);
  out.append(rest.data(), rest.size() - 1);
  if (offset == 0) {
    out += 'Z';
  } else {
    append_offset(out, offset, ":");
  }
}

std::string format_instant(Instant time, TimeZone zone) {
  std::string out;
  append_iso(out, time, zone);
  return out;
}

}  // namespace ovate
