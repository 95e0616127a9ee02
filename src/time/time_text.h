#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/strings.h"
#include "time/calendar.h"

namespace ovate {

/// Takes the parts of a time from the front of a text. A part that is not there takes nothing.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  void skip(std::size_t bytes) { rest_.remove_prefix(bytes); }

  bool take(char letter) {
    if (at_end() || rest_.front() != letter) return false;
    skip(1);
    return true;
  }
  /// In any letter case.
  bool take(std::string_view word) {
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    skip(word.size());
    return true;
  }

  std::size_t digits_ahead(std::size_t most) const {
    std::size_t count = 0;
    while (count < most && count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    return count;
  }

  /// `most` is at most 18.
  std::optional<std::int64_t> number(std::size_t least, std::size_t most) {
    const std::size_t count = digits_ahead(most);
    if (count < least) return std::nullopt;
    std::int64_t value = 0;
    for (const char digit : rest_.substr(0, count)) value = value * 10 + (digit - '0');
    skip(count);
    return value;
  }

  std::optional<std::int64_t> signed_number(std::size_t most) {
    const bool negative = take('-');
    if (!negative) take('+');
    const auto value = number(1, most);
    return value && negative ? -*value : value;
  }

  /// The digits after a decimal point, as whole milliseconds of `unit`.
  std::optional<std::int64_t> fraction(std::size_t most, std::int64_t unit) {
    const std::size_t count = digits_ahead(most);
    if (count == 0) return std::nullopt;
    std::int64_t billionths = 0;
    for (std::size_t i = 0; i < 9; ++i) billionths = billionths * 10 + (i < count ? rest_[i] - '0' : 0);
    skip(count);
    return billionths * unit / 1'000'000'000;
  }

  /// Z, +02, -0800, +05:30 or +00:19:32, in milliseconds.
  std::optional<std::int64_t> offset() {
    if (take('Z') || take('z')) return 0;
    const bool negative = take('-');
    if (!negative && !take('+')) return std::nullopt;
    const auto hours = number(2, 2);
    if (!hours || *hours > 23) return std::nullopt;
    std::int64_t millis = *hours * kMillisPerHour;
    const bool has_colons = rest_.starts_with(':');
    for (const std::int64_t unit : {kMillisPerMinute, kMillisPerSecond}) {
      if (has_colons ? !take(':') : digits_ahead(1) == 0) break;
      const auto count = number(2, 2);
      if (!count || *count > 59) return std::nullopt;
      millis += *count * unit;
    }
    return negative ? -millis : millis;
  }

 private:
  std::string_view rest_;
};

/// Zeros go between the sign and the digits.
void append_padded(std::string& out, std::int64_t number, int digits);
/// +05:30, with seconds only if there are any.
void append_offset(std::string& out, std::int64_t millis, std::string_view separator);

}  // namespace ovate
