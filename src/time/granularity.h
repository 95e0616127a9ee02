#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/json_reader.h"
#include "time/interval.h"
#include "time/period.h"

namespace ovate {

/// A way to cut time into buckets: NONE (each millisecond; the default), ALL, a period in a time zone, or a duration.
/// Cheap to copy, and thread-safe.
class Granularity {
 public:
  Granularity();
  /// One of Druid's names, such as "day", in any letter case.
  static std::optional<Granularity> named(std::string_view name);
  /// Buckets count from `origin`, or else from the zone's 1970. Throws BadRequest for a period that is not positive.
  static Granularity of_period(Period period, TimeZone zone = {}, std::optional<Instant> origin = std::nullopt);
  /// A name, or an object of type period, duration, all or none.
  static Granularity from_json(const JsonReader& json);
  Value to_json() const;

  bool is_none() const;
  bool is_all() const;
  /// The zone in which Druid prints the times of its buckets.
  TimeZone zone() const;
  Interval bucket(Instant time) const;
  Instant bucket_start(Instant time) const;
  /// To whole buckets, on each side that has an end.
  Interval widen(Interval interval) const;
  /// Whether both ends of the interval are ends of buckets.
  bool is_aligned(Interval interval) const;
  /// Compares the lengths of the buckets at 1970.
  bool is_finer_than(const Granularity& other) const;
  bool operator==(const Granularity& other) const;

 private:
  struct Rule;
  explicit Granularity(const Rule& rule);

  std::shared_ptr<const Rule> rule_;
};

}  // namespace ovate
