#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "time/interval.h"

namespace ovate {

/// UTC (the default), a fixed offset, or a zone of the IANA database. Cheap to copy, and thread-safe.
class TimeZone {
 public:
  TimeZone() = default;
  /// "UTC", "+05:30", "America/Los_Angeles", or one of Java's short names, such as "PST".
  static std::optional<TimeZone> find(std::string_view id);
  /// Throws BadRequest where `find` gives nothing.
  static TimeZone named(std::string_view id);
  static TimeZone fixed(std::int32_t offset_millis);

  std::string id() const;
  /// "PST", "CEST".
  std::string abbreviation(Instant time) const;
  bool is_fixed() const { return region_ == nullptr; }
  /// Milliseconds ahead of UTC.
  std::int64_t offset_at(Instant time) const { return is_fixed() ? fixed_offset_ : region_offset_at(time); }

  /// The zone's clock, as milliseconds since it showed 1970.
  std::int64_t to_local(Instant time) const { return time + offset_at(time); }
  /// A clock time that came twice gives the earlier instant. One that was skipped moves forward by the gap.
  Instant from_local(std::int64_t local) const;
  /// Gives nothing for a clock time that was skipped.
  std::optional<Instant> from_existing_local(std::int64_t local) const;

  bool operator==(const TimeZone&) const = default;

 private:
  struct Region;
  std::int64_t region_offset_at(Instant time) const;

  const Region* region_ = nullptr;
  std::int32_t fixed_offset_ = 0;
};

}  // namespace ovate
