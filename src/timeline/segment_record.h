#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "time/interval.h"
#include "timeline/shard_spec.h"

namespace ovate {

/// What a catalog knows of a segment: Druid's DataSegment. Until it is committed it has no version, and its partition
/// number only orders it among its chunk's new segments.
struct SegmentRecord {
  std::string datasource;
  Interval interval;
  std::string version;
  ShardSpec shard;
  Value load_spec;
  std::vector<std::string> dimensions;
  std::vector<std::string> metrics;
  /// The sum of its files' sizes, unzipped.
  std::int64_t bytes = 0;
  /// These two are known only for segments that ovate built.
  std::optional<std::int64_t> rows;
  std::string checksum;

  std::string id() const;
  bool is_tombstone() const;

  static SegmentRecord from_json(const JsonReader& json);
  /// Druid's JSON, with ovate's own fields only where `with_own_fields`.
  Value to_json(bool with_own_fields = false) const;
};

}  // namespace ovate
