#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/job.h"
#include "ingest/run.h"
#include "ingest/staged_columns.h"
#include "timeline/shard_spec.h"

namespace ovate {

/// Shares out the rows of one time chunk among its hashed or range partitions.
class BucketRule {
 public:
  virtual ~BucketRule() = default;

  virtual std::size_t bucket_count() const = 0;
  /// Writes the bucket of each row. Thread-safe.
  virtual void assign(const Slice& slice, std::uint32_t* buckets) = 0;
  /// Once all rows are assigned.
  virtual ShardSpec shard(std::uint32_t bucket, Job& job) const = 0;
};

/// A dimension that decides the bucket. `column` is null if the task stores no such dimension.
struct PartitionKey {
  std::string name;
  StagedColumn* column = nullptr;
};

/// The stored values of some rows as text, and how faithful that text is to what a filter would name.
struct KeyTexts {
  KeyTexts(const PartitionKey& key, std::span<const Slice> slices, std::span<const std::uint32_t> rows);

  StringColumn strings;
  bool were_strings = true;
  bool were_longs = false;
};

/// Hashes by the keys or, if `whole_row`, by the time and all of them, as Druid does without partitionDimensions.
class HashedBuckets {
 public:
  HashedBuckets(std::vector<PartitionKey> keys, bool whole_row, StagedColumns& staged);
  /// The rule must not outlive this.
  std::unique_ptr<BucketRule> rule(std::size_t buckets) const;

 private:
  class Rule;

  /// Appends one dimension's share of the hashed JSON, after a comma.
  void append_fragment(std::string& out, const PartitionKey& key, std::vector<std::string_view>& items) const;
  StringColumn fragments(std::size_t key, const StringColumn& values) const;

  std::vector<PartitionKey> keys_;
  bool whole_row_;
  StagedColumns& staged_;
  /// For each key, the fragment of every entry of its sorted dictionary.
  std::vector<std::shared_ptr<const StringTable>> dictionary_fragments_;
};

/// The keys at which about `buckets` ranges start, the first aside, so that each gets an equal share of the given rows
/// of the sample.
std::vector<ShardSpec::Bound> choose_cuts(const std::vector<PartitionKey>& keys, std::span<const Slice> sample,
                                          std::span<const std::uint32_t> rows, std::size_t buckets);
std::unique_ptr<BucketRule> range_rule(std::vector<PartitionKey> keys, std::vector<ShardSpec::Bound> cuts);

}  // namespace ovate
