#include "ingest/ingest.h"

#include "ingest/input_reader.h"
#include "ingest/partitioning.h"
#include "ingest/segment_builder.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxSegments = 500'000;
/// Row numbers are 32 bits wide, and Druid's are signed.
constexpr std::size_t kMaxRowsPerPlan = std::numeric_limits<std::int32_t>::max();

/// How the memory budget is shared while the input is read. Building gets what the first two leave.
struct MemoryShares {
  MemoryShares(const TuningConfig& tuning, const Resources& resources) {
    const std::size_t for_rows =
        std::min<std::size_t>(resources.memory_bytes * 0.7, tuning.max_bytes_in_memory.value_or(kUnlimited));
    dictionaries = for_rows * 0.3;
    finished_runs = for_rows * 0.35;
    each_open_run = for_rows * 0.35 / resources.threads;
  }

  std::size_t dictionaries;
  std::size_t finished_runs;
  std::size_t each_open_run;
};

class Ingestion {
 public:
  Ingestion(const IngestRequest& request, Input& input, SegmentSink& sink, RowCounts& counts, Job& job)
      : partitions_(request.tuning.partitions),
        rollup_(request.schema.granularity.rollup),
        job_(job),
        input_(input),
        shares_(request.tuning, job.resources),
        staged_(request.schema, shares_.dictionaries),
        store_(request.tuning, shares_.finished_runs, job.resources.temp_dir, counts),
        reader_(request, input, staged_, store_, shares_.each_open_run, counts, job),
        context_{request.tuning, staged_, sink, counts, job} {}

  std::vector<SegmentRecord> run() {
    if (partitions_.kind == PartitionsSpec::Kind::Dynamic) {
      push_incrementally();
    } else {
      read_until(kUnlimited);
      build(plan_buckets(partitions_, store_, staged_, job_));
    }
    number_partitions();
    return std::move(records_);
  }

 private:
  bool read_until(std::size_t rows) {
    job_.progress.begin("reading", input_.total_bytes());
    job_.progress.done = context_.counts.input_bytes;
    const bool has_more = reader_.read_until(rows);
    staged_.sort_dictionaries();
    return has_more;
  }

  /// Pushes a wave of segments each time maxTotalRows wait.
  void push_incrementally() {
    const auto wave_rows = static_cast<std::size_t>(partitions_.max_total_rows);
    std::vector<Slice> waiting;
    for (bool has_more = true; has_more;) {
      has_more = read_until(wave_rows - row_count(waiting));
      std::ranges::move(slices_of(store_.take()), std::back_inserter(waiting));
      std::vector<std::vector<Slice>> waves = cut_slices(std::exchange(waiting, {}), wave_rows);
      if (has_more && row_count(waves.back()) < wave_rows) {
        waiting = std::move(waves.back());
        waves.pop_back();
      }
      std::vector<SegmentPlan> plans;
      for (std::vector<Slice>& wave : waves)
        std::ranges::move(plan_by_destination(std::move(wave)), std::back_inserter(plans));
      build(std::move(plans));
    }
  }

  /// The most rows of a plan that can be sorted together. More make several segments, so this never cuts rows whose
  /// rollup is guaranteed.
  std::size_t max_rows_of(const SegmentPlan& plan, std::size_t memory_bytes) const {
    const bool is_dynamic = partitions_.kind == PartitionsSpec::Kind::Dynamic;
    std::size_t rows = row_count(plan.slices);
    if (rollup_ && !is_dynamic) {
      if (rows <= kMaxRowsPerPlan) return rows;
      fail("one partition of {} has {} rows to roll up; ask for more partitions", format_interval(plan.chunk), rows);
    }
    // Below this size, the budget is so small that the process itself exceeds it.
    constexpr std::size_t kAlwaysAffordable = 256 << 20;
    const double share = static_cast<double>(std::max(memory_bytes, kAlwaysAffordable)) /
                         BuildMemory(plan.slices, staged_.size()).at_least;
    if (share < 1) rows = std::max<std::size_t>(rows * share, 1);
    // With rollup, maxRowsPerSegment counts the rows that are left, so the builder makes that cut.
    if (is_dynamic && !rollup_) rows = std::min<std::size_t>(rows, partitions_.rows_per_segment);
    return std::min(rows, kMaxRowsPerPlan);
  }

  void build(std::vector<SegmentPlan> whole_plans) {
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
    std::ranges::move(build_segments(std::move(plans), memory_bytes, context_), std::back_inserter(records_));
  }

  void number_partitions() {
    std::ranges::stable_sort(records_, {}, &SegmentRecord::interval);
    for (auto first = records_.begin(); first != records_.end();) {
      const auto end = std::ranges::upper_bound(first, records_.end(), first->interval, {}, &SegmentRecord::interval);
      const auto count = static_cast<std::int32_t>(end - first);
      for (std::int32_t partition = 0; first != end; ++first, ++partition) {
        first->shard.partition = partition;
        first->shard.core_partitions = count;
      }
    }
  }

  const PartitionsSpec& partitions_;
  const bool rollup_;
  Job& job_;
  Input& input_;
  const MemoryShares shares_;
  StagedColumns staged_;
  RunStore store_;
  InputReader reader_;
  const BuildContext context_;
  std::vector<SegmentRecord> records_;
};

}  // namespace

std::string BadRow::message() const { return text("{}, line {}: {}", origin.file, origin.line, reason); }

std::vector<SegmentRecord> ingest(const IngestRequest& request, Input& input, SegmentSink& sink, RowCounts& counts,
                                  Job& job) {
  return Ingestion(request, input, sink, counts, job).run();
}

}  // namespace ovate
