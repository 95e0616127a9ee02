#pragma once

#include <span>
#include <vector>

#include "ingest/run.h"
#include "timeline/shard_spec.h"

namespace ovate {

class StagedColumns;

/// Rows that are sorted and rolled up together. They make one segment, or more if one would be too large.
struct SegmentPlan {
  Interval chunk;
  /// Without its partition numbers, which depend on how many segments the chunk ends up with.
  ShardSpec shard;
  std::vector<Slice> slices;
};

/// Every part of every run, in order.
std::vector<Slice> slices_of(const std::vector<RunPtr>& runs);
/// A plan for each destination, in order.
std::vector<SegmentPlan> plan_by_destination(std::vector<Slice> slices);
/// Cuts after every `rows` rows.
std::vector<std::vector<Slice>> cut_slices(std::vector<Slice> slices, std::size_t rows);

/// Estimates, in bytes, of what it takes to make segments of some slices.
struct BuildMemory {
  BuildMemory(std::span<const Slice> slices, const StagedColumns& staged);

  /// For each staged column: while it is loaded, ordered and encoded.
  std::vector<std::size_t> to_encode;
  /// For the order of the rows.
  std::size_t to_sort = 0;
  /// With all columns loaded at once, and with one at a time.
  std::size_t at_most = 0;
  std::size_t at_least = 0;
};

}  // namespace ovate
