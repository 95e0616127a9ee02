#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json_reader.h"

namespace ovate {

/// Which part of its time chunk a segment is.
struct ShardSpec {
  enum class Kind : std::uint8_t { Numbered, Hashed, SingleDimension, Range, Tombstone, Other };
  /// One value for each of `dimensions`, any of which may be null.
  using Bound = std::vector<std::optional<std::string>>;

  Kind kind = Kind::Numbered;
  std::int32_t partition = 0;
  /// The chunk's version is visible only with all partitions below this number.
  std::int32_t core_partitions = 0;

  /// Hashed, SingleDimension and Range.
  std::vector<std::string> dimensions;
  /// Hashed.
  std::int32_t bucket = 0;
  std::int32_t buckets = 0;
  /// Whether a Broker may hash a filter's value to skip this segment.
  bool names_hash_function = true;
  /// SingleDimension and Range. The start is inclusive; an absent bound is open.
  std::optional<Bound> start;
  std::optional<Bound> end;
  /// Other: Druid's JSON, as it was.
  Value original;

  static ShardSpec from_json(const JsonReader& json);
  Value to_json() const;
};

}  // namespace ovate
