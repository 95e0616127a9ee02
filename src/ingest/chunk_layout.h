#pragma once

#include <map>
#include <vector>

#include "time/interval.h"
#include "timeline/shard_spec.h"

namespace ovate {

/// How a time chunk is cut into hashed or range partitions.
struct ChunkLayout {
  std::size_t buckets = 1;
  /// For ranges: where each but the first starts.
  std::vector<ShardSpec::Bound> cuts;
};

using ChunkLayouts = std::map<Interval, ChunkLayout>;

}  // namespace ovate
