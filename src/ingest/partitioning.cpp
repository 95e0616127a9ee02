#include "ingest/partitioning.h"

#include <cmath>

#include "base/parallel.h"
#include "base/strings.h"
#include "column/sort.h"
#include "ingest/hashing.h"

namespace ovate {
namespace {

constexpr double kSampledRowsPerBucket = 4096;
constexpr std::size_t kMaxBucketsPerChunk = 100'000;

std::vector<PartitionKey> partition_keys(const PartitionsSpec& spec, StagedColumns& staged) {
  std::vector<PartitionKey> keys;
  for (const std::string& name : spec.dimensions) {
    keys.push_back({name, name == kTimeColumn ? &staged.time() : staged.dimension_for(name, std::nullopt)});
  }
  if (keys.empty()) {
    for (StagedColumn* column : staged.sort_order()) {
      if (column != &staged.time()) keys.push_back({column->spec.name, column});
    }
  }
  return keys;
}

/// Rows that will roll up get the same hash, in any process.
Buffer<std::uint64_t> hash_rows(const Slice& slice, const std::vector<StagedColumn*>& columns) {
  Buffer<std::uint64_t> hashes(slice.rows(), 0);
  for (StagedColumn* column : columns) {
    Cells cells = read_cells({&slice, 1}, *column);
    if (cells.kind == CellKind::Id) cells.widen_for(CellKind::Text, *column);
    cells.spell_lists(*column);
    cells.hash_into(hashes, hash_text(column->spec.name));
  }
  return hashes;
}

/// A run that many threads have shared may be as large as all of their own would be together.
std::size_t how_many_fit_unpacked(const std::vector<RunPtr>& runs, std::size_t memory_bytes) {
  std::size_t largest = 1;
  for (const RunPtr& run : runs) {
    largest = std::max(largest, run->rows() * run->column_count() * sizeof(std::int64_t) + 2 * run->bytes().size());
  }
  return std::max<std::size_t>(memory_bytes / largest, 1);
}

}  // namespace

Partitioner::Partitioner(const PartitionsSpec& spec, StagedColumns& staged, Job& job)
    : spec_(spec),
      staged_(staged),
      job_(job),
      rollup_(staged.schema().granularity.rollup),
      keys_(partition_keys(spec, staged)) {
  if (spec.kind == PartitionsSpec::Kind::Hashed)
    hashed_ = std::make_unique<HashedBuckets>(keys_, spec.dimensions.empty(), staged);
}

double Partitioner::sampled_share() const { return std::min(1.0, kSampledRowsPerBucket / spec_.rows_per_segment); }

RunPtr Partitioner::sample(std::span<const Slice> slices, std::uint64_t seed) const {
  if (spec_.num_shards || (hashed_ && !rollup_)) return nullptr;
  const std::vector<StagedColumn*> row_key = staged_.sort_order();
  const auto highest_hash = static_cast<std::uint64_t>(sampled_share() * 0x1p53);
  std::vector<Cells> columns(staged_.size());
  Cells& taken_hashes = columns[staged_.time().index] = {.kind = CellKind::Long};
  seed = mix(seed, 0);
  for (const Slice& slice : slices) {
    const Buffer<std::uint64_t> hashes = rollup_ ? hash_rows(slice, row_key) : Buffer<std::uint64_t>();
    Buffer<std::uint32_t> taken;
    for (std::uint32_t row = 0; row < slice.rows(); ++row) {
      const std::uint64_t hash = mix(rollup_ ? hashes[row] : seed++, 0);
      if (hash >> 11 > highest_hash) continue;
      taken.push_back(row);
      taken_hashes.words.push_back(static_cast<std::int64_t>(hash));
    }
    for (const PartitionKey& key : keys_) {
      if (hashed_ || taken.empty() || key.column == nullptr || key.column == &staged_.time()) continue;
      Cells& sampled = columns[key.column->index];
      if (sampled.rows > taken_hashes.rows) continue;  // The spec names it twice.
      Cells cells = read_cells({&slice, 1}, *key.column);
      sampled.append(cells, *key.column, &taken);
      sampled.own_texts(taken_hashes.rows);
    }
    taken_hashes.rows += taken.size();
  }
  if (taken_hashes.rows == 0) return nullptr;
  return std::make_shared<Run>(Run::Position{}, columns,
                               Grouping::whole(slices[0].part.destination, taken_hashes.rows));
}

ChunkLayout Partitioner::choose_layout(Interval chunk, std::size_t rows, std::span<const Slice> sample) const {
  const Ranking<std::int64_t> hashes = rank_numbers(read_cells(sample, staged_.time()).words);
  if (rollup_) rows = std::min<std::size_t>(rows, std::llround(hashes.distinct.size() / sampled_share()));
  ChunkLayout layout;
  layout.buckets =
      spec_.num_shards ? *spec_.num_shards : (std::max<std::size_t>(rows, 1) - 1) / spec_.rows_per_segment + 1;
  if (layout.buckets > kMaxBucketsPerChunk) {
    fail("the partitionsSpec asks for {} segments in {}; the limit is {}", layout.buckets, format_interval(chunk),
         kMaxBucketsPerChunk);
  }
  if (hashed_ || layout.buckets == 1) return layout;
  Buffer<std::uint32_t> distinct_rows(hashes.distinct.size());
  for (std::uint32_t row = 0; row < hashes.ranks.size(); ++row) distinct_rows[hashes.ranks[row]] = row;
  layout.cuts = choose_cuts(keys_, sample, distinct_rows, layout.buckets);
  layout.buckets = layout.cuts.size() + 1;
  return layout;
}

std::unique_ptr<BucketRule> Partitioner::rule_for(const ChunkLayout& layout) const {
  return hashed_ ? hashed_->rule(layout.buckets) : range_rule(keys_, layout.cuts);
}

std::shared_ptr<Run> Partitioner::regroup(const RunPtr& run, const Rules& rules) const {
  constexpr std::size_t kRowsAtOnce = 1 << 15;
  struct Piece {
    Slice slice;
    std::uint32_t first_choice;
  };
  std::vector<Piece> pieces;
  std::vector<Destination> destinations;
  for (const Grouping::Part& part : run->parts()) {
    const auto first_choice = static_cast<std::uint32_t>(destinations.size());
    for (std::uint32_t bucket = 0, count = rules.at(part.destination.chunk)->bucket_count(); bucket < count; ++bucket)
      destinations.push_back({part.destination.chunk, bucket});
    for (std::vector<Slice>& cut : cut_slices({{run, part}}, kRowsAtOnce))
      pieces.push_back({std::move(cut[0]), first_choice});
  }
  Buffer<std::uint32_t> choices(run->rows());
  parallel_for(pieces.size(), [&](std::size_t i) {
    const auto& [slice, first_choice] = pieces[i];
    const std::span its_choices(&choices[slice.part.begin], slice.rows());
    rules.at(slice.part.destination.chunk)->assign(slice, its_choices.data());
    for (std::uint32_t& choice : its_choices) choice += first_choice;
  });
  Grouping grouping;
  std::vector<Cells> columns(run->column_count());
  parallel_for(columns.size() + 1, [&](std::size_t i) {
    if (i == 0) grouping = Grouping::of(destinations, choices);
    if (i > 0) columns[i - 1] = run->cells(i - 1);
  });
  return std::make_shared<Run>(run->position(), columns, std::move(grouping));
}

std::vector<SegmentPlan> Partitioner::plan(RunStore& store, const ChunkLayouts& layouts) const {
  std::vector<RunPtr> runs = store.take();
  job_.progress.begin("partitioning", runs.size());
  for (const PartitionKey& key : keys_) {
    if (key.column != nullptr || runs.empty()) continue;
    job_.warn(text("the partition dimension {} is not stored, so it is null in every row", quoted_excerpt(key.name)));
  }

  Rules rules;
  std::vector<SegmentPlan> plans = plan_by_destination(slices_of(runs));
  for (const SegmentPlan& plan : plans) rules[plan.chunk];
  parallel_for(plans.size(), [&](std::size_t i) {
    job_.check_cancelled();
    const auto& [chunk, unused, slices] = plans[i];
    const std::size_t rows = row_count(slices);
    const RunPtr some =
        !layouts.contains(chunk) && std::cmp_greater(rows, spec_.rows_per_segment) ? sample(slices, 0) : nullptr;
    rules.at(chunk) =
        rule_for(layouts.contains(chunk) ? layouts.at(chunk)
                                         : choose_layout(chunk, rows, some ? slices_of({some}) : std::vector<Slice>()));
  });
  plans.clear();

  const auto regroup_run = [&](std::size_t i) {
    job_.check_cancelled();
    std::shared_ptr<Run> regrouped = regroup(runs[i], rules);
    runs[i] = nullptr;
    store.add(std::move(regrouped));
    ++job_.progress.done;
  };
  parallel_for(runs.size(), regroup_run, how_many_fit_unpacked(runs, job_.resources.memory_bytes / 3));
  plans = plan_by_destination(slices_of(store.take()));
  for (SegmentPlan& plan : plans)
    plan.shard = rules.at(plan.chunk)->shard(plan.slices[0].part.destination.bucket, job_);
  return plans;
}

}  // namespace ovate
