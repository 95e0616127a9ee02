#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "time/time_zone.h"

namespace ovate {

/// An ISO 8601 period, such as P1M or PT1.5S. Days and longer units follow a zone's calendar.
struct Period {
  std::int32_t years = 0;
  std::int32_t months = 0;
  std::int32_t weeks = 0;
  std::int32_t days = 0;
  std::int32_t hours = 0;
  std::int32_t minutes = 0;
  std::int32_t seconds = 0;
  std::int32_t millis = 0;

  static std::optional<Period> try_parse(std::string_view text);
  /// Throws BadRequest.
  static Period parse(std::string_view text);
  std::string to_string() const;

  /// Its length, unless that varies in the zone.
  std::optional<std::int64_t> exact_millis(TimeZone zone = {}) const;
  /// `time` plus `count` periods. A day beyond its month's end becomes the last. Throws Error on overflow.
  Instant add_to(Instant time, std::int64_t count = 1, TimeZone zone = {}) const;

  bool operator==(const Period&) const = default;
};

}  // namespace ovate
