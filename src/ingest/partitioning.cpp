#include "ingest/partitioning.h"

#include <cmath>
#include <map>
#include <unordered_set>

#include "base/parallel.h"
#include "base/strings.h"
#include "ingest/bucket_rule.h"
#include "ingest/hashing.h"

namespace ovate {
namespace {

using Rules = std::map<Interval, std::unique_ptr<BucketRule>>;

constexpr std::size_t kSampledRowsPerBucket = 4096;
constexpr std::size_t kMaxBucketsPerChunk = 100'000;

struct ChunkSample {
  std::vector<SliceSample> slices;
  /// After rollup. Exact where all rows were sampled.
  std::size_t estimated_rows = 0;
};

/// Takes the rows whose hash is low. Rows that will roll up hash alike, so they are taken once or not at all.
ChunkSample sample_chunk(const std::vector<Slice>& slices, std::size_t rows_per_segment, StagedColumns& staged) {
  const bool rollup = staged.schema().granularity.rollup;
  const std::vector<StagedColumn*> key_columns = staged.sort_order();
  const std::size_t rows = row_count(slices);
  const double share = std::min(1.0, static_cast<double>(kSampledRowsPerBucket) / std::min(rows, rows_per_segment));
  const auto highest_hash = static_cast<std::uint64_t>(share * 0x1p53);
  ChunkSample sample;
  std::unordered_set<std::uint64_t> taken;
  std::size_t first_row = 0;
  for (const Slice& slice : slices) {
    Buffer<std::uint64_t> hashes(slice.rows(), 0);
    if (rollup) {
      for (StagedColumn* column : key_columns) read_cells({&slice, 1}, *column).hash_into(hashes, column->index);
    }
    SliceSample some{&slice};
    for (std::uint32_t row = 0; row < hashes.size(); ++row) {
      const std::uint64_t hash = mix(rollup ? hashes[row] : first_row + row, 0);
      if (hash >> 11 <= highest_hash && (!rollup || taken.insert(hash).second)) some.rows.push_back(row);
    }
    first_row += slice.rows();
    if (!some.rows.empty()) sample.slices.push_back(std::move(some));
  }
  sample.estimated_rows = rollup ? std::min<std::size_t>(rows, std::llround(taken.size() / share)) : rows;
  return sample;
}

std::vector<PartitionKey> partition_keys(const PartitionsSpec& spec, StagedColumns& staged, const Job& job) {
  std::vector<PartitionKey> keys;
  for (const std::string& name : spec.dimensions) {
    keys.push_back({name, name == kTimeColumn ? &staged.time() : staged.dimension_for(name, std::nullopt)});
    if (keys.back().column != nullptr) continue;
    job.warn(text("the partition dimension {} is not stored, so it is null in every row", quoted_excerpt(name)));
  }
  if (keys.empty()) {
    for (StagedColumn* column : staged.sort_order()) {
      if (column != &staged.time()) keys.push_back({column->spec.name, column});
    }
  }
  return keys;
}

/// `hashed` is null for range partitions.
std::unique_ptr<BucketRule> choose_rule(const SegmentPlan& chunk, const PartitionsSpec& spec,
                                        const std::vector<PartitionKey>& keys, const HashedBuckets* hashed,
                                        StagedColumns& staged) {
  const auto target = static_cast<std::size_t>(spec.rows_per_segment);
  ChunkSample sample;
  if (!spec.num_shards && row_count(chunk.slices) > target) sample = sample_chunk(chunk.slices, target, staged);
  const std::size_t buckets =
      spec.num_shards ? *spec.num_shards : (std::max<std::size_t>(sample.estimated_rows, 1) - 1) / target + 1;
  if (buckets > kMaxBucketsPerChunk) {
    fail("the partitionsSpec asks for {} segments in {}; the limit is {}", buckets, format_interval(chunk.chunk),
         kMaxBucketsPerChunk);
  }
  return hashed != nullptr ? hashed->rule(buckets) : range_rule(keys, sample.slices, buckets);
}

/// The same rows, grouped by bucket as well as by chunk.
std::shared_ptr<Run> regroup(const RunPtr& run, const Rules& rules, StagedColumns& staged) {
  constexpr std::size_t kRowsAtOnce = 1 << 16;
  std::vector<Destination> destinations;
  Buffer<std::uint32_t> choices(run->rows());
  for (const Grouping::Part& part : run->parts()) {
    BucketRule& rule = *rules.at(part.destination.chunk);
    const auto first_choice = static_cast<std::uint32_t>(destinations.size());
    for (std::uint32_t bucket = 0; bucket < rule.bucket_count(); ++bucket)
      destinations.push_back({part.destination.chunk, bucket});
    const std::vector<std::vector<Slice>> pieces = cut_slices({{run, part}}, kRowsAtOnce);
    parallel_for(pieces.size(), [&](std::size_t i) { rule.assign(pieces[i][0], &choices[pieces[i][0].part.begin]); });
    for (std::uint32_t row = part.begin; row < part.end; ++row) choices[row] += first_choice;
  }
  std::vector<Cells> columns(run->column_count());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (run->has_column(index)) run->read(staged[index], 0, run->rows(), columns[index]);
  }
  return std::make_shared<Run>(run->position(), columns, Grouping::of(destinations, choices));
}

}  // namespace

std::vector<SegmentPlan> plan_buckets(const PartitionsSpec& spec, RunStore& store, StagedColumns& staged, Job& job) {
  std::vector<RunPtr> runs = store.take();
  job.progress.begin("partitioning", runs.size());
  const std::vector<PartitionKey> keys = partition_keys(spec, staged, job);
  std::unique_ptr<HashedBuckets> hashed;
  if (spec.kind == PartitionsSpec::Kind::Hashed)
    hashed = std::make_unique<HashedBuckets>(keys, spec.dimensions.empty(), staged);

  Rules rules;
  std::vector<SegmentPlan> plans = plan_by_destination(slices_of(runs));
  for (const SegmentPlan& chunk : plans) rules[chunk.chunk];
  parallel_for(plans.size(), [&](std::size_t i) {
    job.check_cancelled();
    rules.at(plans[i].chunk) = choose_rule(plans[i], spec, keys, hashed.get(), staged);
  });
  plans.clear();

  parallel_for(runs.size(), [&](std::size_t i) {
    job.check_cancelled();
    std::shared_ptr<Run> regrouped = regroup(runs[i], rules, staged);
    runs[i] = nullptr;
    store.add(std::move(regrouped));
    ++job.progress.done;
  });
  plans = plan_by_destination(slices_of(store.take()));
  for (SegmentPlan& plan : plans) plan.shard = rules.at(plan.chunk)->shard(plan.slices[0].part.destination.bucket, job);
  return plans;
}

}  // namespace ovate
