#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "column/batch.h"
#include "time/interval.h"

namespace ovate {

struct ColumnChecksum {
  /// 0 for a column of nulls, so that it equals one that is missing.
  std::uint64_t hash = 0;
  /// Of a floating-point column: the sum of its values, and of their sizes.
  double total = 0;
  double magnitude = 0;
};

/// What some rows come to, whatever their order and however they are cut into segments and batches.
struct Checksum {
  std::int64_t rows = 0;
  /// Also depends on which values share a row.
  std::uint64_t hash = 0;
  std::map<std::string, ColumnChecksum> columns;

  void add(const Checksum& other);
};

using ChunkChecksums = std::map<Interval, Checksum>;

/// `chunks` ascend and are disjoint. A row outside them all, such as a stream's, counts toward its day.
ChunkChecksums checksums_of(const Batch& batch, std::span<const Interval> chunks);

}  // namespace ovate
