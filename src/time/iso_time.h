#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "time/time_zone.h"

namespace ovate {

/// Which of Druid's two ISO 8601 readers.
enum class IsoDialect : std::uint8_t {
  /// The format `iso`, intervals, and times in specs.
  Strict,
  /// The format `auto` and timestamp_parse: a space may stand for the T.
  AllowSpace,
};

/// From a year alone to fractions and offsets. `zone` applies where the text states no offset.
std::optional<Instant> parse_iso(std::string_view text, IsoDialect dialect = IsoDialect::Strict, TimeZone zone = {});

/// 2024-01-02T03:04:05.000-08:00, with Z for no offset.
void append_iso(std::string& out, Instant time, TimeZone zone = {});
std::string format_instant(Instant time, TimeZone zone);

}  // namespace ovate
