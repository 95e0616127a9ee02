#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/json_reader.h"
#include "time/interval.h"

namespace ovate {

/// A way to cut time into buckets: NONE (each millisecond; the default), ALL, a period in a time zone, or a duration.
/// Cheap to copy, and thread-safe.
class Granularity {
 public:
  Granularity();
  /// One of Druid's names, such as "day", in any letter case.
  static std::optional<Granularity> named(std::string_view name);
  /// A name, or an object of type period, duration, all or none.
  static Granularity from_json(const JsonReader& json);
  Value to_json() const;

  bool is_none() const;
  bool is_all() const;
  Interval bucket(Instant time) const;
  bool operator==(const Granularity& other) const;

 private:
  struct Rule;
  std::shared_ptr<const Rule> rule_;
};

}  // namespace ovate
