#include "ingest/ingestion.h"

#include "ingest/partitioning.h"
#include "ingest/segment_builder.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxSegments = 500'000;
/// Row numbers are 32 bits wide, and Druid's are signed.
constexpr std::size_t kMaxRowsPerPlan = std::numeric_limits<std::int32_t>::max();

}  // namespace

Ingestion::MemoryShares::MemoryShares(const TuningConfig& tuning, const Resources& resources) {
  const std::size_t for_rows =
      std::min<std::size_t>(resources.memory_bytes * 0.7, tuning.max_bytes_in_memory.value_or(kUnlimited));
  dictionaries = for_rows * 0.3;
  finished_runs = for_rows * 0.35;
  each_open_run = for_rows * 0.35 / resources.threads;
}

Ingestion::Ingestion(const IngestRequest& request, RowCounts& counts, Job& job)
    : tuning_(request.tuning),
      partitions_(request.tuning.partitions),
      rollup_(request.schema.granularity.rollup),
      counts_(counts),
      job_(job),
      shares_(request.tuning, job.resources),
      staged_(request.schema, shares_.dictionaries),
      store_(request.tuning, shares_.finished_runs, job.resources.temp_dir, counts),
      reader_(request, staged_, store_, shares_.each_open_run, counts, job) {}

bool Ingestion::read_until(std::size_t rows, Input& input) {
  job_.progress.begin("reading", input.total_bytes());
  job_.progress.done = counts_.input_bytes;
  const bool has_more = reader_.read_until(rows, input);
  for (std::string& correction : staged_.schema().timestamp.parser.corrections())
    job_.note_correction(std::move(correction));
  return has_more;
}

void Ingestion::push_incrementally(Input& input, SegmentSink& sink) {
  const auto wave_rows = static_cast<std::size_t>(partitions_.max_total_rows);
  std::vector<Slice> waiting;
  for (bool has_more = true; has_more;) {
    has_more = read_until(wave_rows - row_count(waiting), input);
    std::ranges::move(slices_of(store_.take()), std::back_inserter(waiting));
    std::vector<std::vector<Slice>> waves = cut_slices(std::exchange(waiting, {}), wave_rows);
    if (has_more && row_count(waves.back()) < wave_rows) {
      waiting = std::move(waves.back());
      waves.pop_back();
    }
    std::vector<SegmentPlan> plans;
    for (std::vector<Slice>& wave : waves)
      std::ranges::move(plan_by_destination(std::move(wave)), std::back_inserter(plans));
    staged_.sort_dictionaries();
    build(std::move(plans), sink);
  }
}

void Ingestion::push_in_bulk(const ChunkLayouts& layouts, SegmentSink& sink) {
  staged_.sort_dictionaries();
  const bool is_dynamic = partitions_.kind == PartitionsSpec::Kind::Dynamic;
  std::vector<SegmentPlan> plans = is_dynamic ? plan_by_destination(slices_of(store_.take()))
                                              : Partitioner(partitions_, staged_, job_).plan(store_, layouts);
  build(std::move(plans), sink);
}

/// The most rows of a plan that can be sorted together. More make several segments, so this never cuts rows whose
/// rollup is guaranteed.
std::size_t Ingestion::max_rows_of(const SegmentPlan& plan, std::size_t memory_bytes) const {
  const bool is_dynamic = partitions_.kind == PartitionsSpec::Kind::Dynamic;
  std::size_t rows = row_count(plan.slices);
  if (rollup_ && !is_dynamic) {
    if (rows <= kMaxRowsPerPlan) return rows;
    fail("one partition of {} has {} rows to roll up; ask for more partitions", format_interval(plan.chunk), rows);
  }
  // Below this size, the budget is so small that the process itself exceeds it.
  constexpr std::size_t kAlwaysAffordable = 256 << 20;
  const double share =
      static_cast<double>(std::max(memory_bytes, kAlwaysAffordable)) / BuildMemory(plan.slices, staged_).at_least;
  if (share < 1) rows = std::max<std::size_t>(rows * share, 1);
  // With rollup, maxRowsPerSegment counts the rows that are left, so the builder makes that cut.
  if (is_dynamic && !rollup_) rows = std::min<std::size_t>(rows, partitions_.rows_per_segment);
  return std::min(rows, kMaxRowsPerPlan);
}

void Ingestion::build(std::vector<SegmentPlan> whole_plans, SegmentSink& sink) {
  const std::size_t budget = job_.resources.memory_bytes;
  const std::size_t memory_bytes = budget - std::min(budget, staged_.dictionary_bytes() + store_.bytes_in_memory());
  std::vector<SegmentPlan> plans;
  for (SegmentPlan& plan : whole_plans) {
    const std::size_t max_rows = max_rows_of(plan, memory_bytes);
    for (std::vector<Slice>& slices : cut_slices(std::move(plan.slices), max_rows)) {
      plans.push_back({plan.chunk, plan.shard, std::move(slices)});
    }
    if (records_.size() + plans.size() > kMaxSegments) {
      fail("the task would make more than {} segments; choose a wider segmentGranularity", kMaxSegments);
    }
  }
  const BuildContext context{tuning_, staged_, sink, counts_, job_};
  std::ranges::move(build_segments(std::move(plans), memory_bytes, context), std::back_inserter(records_));
}

std::vector<SegmentRecord> Ingestion::finish() {
  number_partitions(records_);
  return std::move(records_);
}

void number_partitions(std::vector<SegmentRecord>& segments) {
  std::ranges::stable_sort(segments, {}, &SegmentRecord::interval);
  for (auto first = segments.begin(); first != segments.end();) {
    const auto end = std::ranges::upper_bound(first, segments.end(), first->interval, {}, &SegmentRecord::interval);
    const auto count = static_cast<std::int32_t>(end - first);
    for (std::int32_t partition = 0; first != end; ++first, ++partition) {
      first->shard.partition = partition;
      first->shard.core_partitions = count;
    }
  }
}

}  // namespace ovate
