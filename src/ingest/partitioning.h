#pragma once

#include "ingest/bucket_rule.h"
#include "ingest/chunk_layout.h"
#include "ingest/run_store.h"
#include "ingest/segment_plan.h"

namespace ovate {

/// Cuts chunks into hashed or range partitions, from their staged columns rather than a second read of the input. The
/// dictionaries must be sorted, and stay as they are. Thread-safe.
class Partitioner {
 public:
  Partitioner(const PartitionsSpec& spec, StagedColumns& staged, Job& job);

  /// Plans all runs of the store, which it rewrites so that each bucket's rows lie together. It chooses the layout of
  /// each chunk that `layouts` lacks.
  std::vector<SegmentPlan> plan(RunStore& store, const ChunkLayouts& layouts) const;

  /// The rest are the steps of that, for rows that are spread over many processes.

  /// The partition keys of a few thousand rows for each segment, with a hash of the row in the place of its time. Null
  /// if no row was taken, or the spec needs no sample. `seed` should differ between calls for one chunk.
  RunPtr sample(std::span<const Slice> slices, std::uint64_t seed) const;
  /// `rows` counts the chunk's rows before they are rolled up.
  ChunkLayout choose_layout(Interval chunk, std::size_t rows, std::span<const Slice> sample) const;
  using Rules = std::map<Interval, std::unique_ptr<BucketRule>>;
  std::unique_ptr<BucketRule> rule_for(const ChunkLayout& layout) const;
  /// The same rows, grouped by bucket as well as by chunk.
  std::shared_ptr<Run> regroup(const RunPtr& run, const Rules& rules) const;

 private:
  double sampled_share() const;

  const PartitionsSpec& spec_;
  StagedColumns& staged_;
  Job& job_;
  const bool rollup_;
  std::vector<PartitionKey> keys_;
  /// Null for range partitions.
  std::unique_ptr<HashedBuckets> hashed_;
};

}  // namespace ovate
