#pragma once

#include "ingest/chunk_layout.h"
#include "ingest/input_reader.h"
#include "ingest/segment_plan.h"

namespace ovate {

/// The rows of one build, from the input or from elsewhere, until they are segments.
class Ingestion {
 public:
  Ingestion(const IngestRequest& request, RowCounts& counts, Job& job);

  StagedColumns& staged() { return staged_; }
  RunStore& store() { return store_; }

  /// Reads on until the store has at least `rows` rows, and returns whether any input may be left.
  bool read_until(std::size_t rows, Input& input);
  /// Reads it all, and pushes a wave of dynamic partitions each time maxTotalRows wait.
  void push_incrementally(Input& input, SegmentSink& sink);
  /// Pushes all that is in the store. Chunks that `layouts` lacks get one chosen.
  void push_in_bulk(const ChunkLayouts& layouts, SegmentSink& sink);
  /// What was pushed, by chunk and partition.
  std::vector<SegmentRecord> finish();

 private:
  /// How the memory budget is shared while the input is read. Building gets what the first two leave.
  struct MemoryShares {
    MemoryShares(const TuningConfig& tuning, const Resources& resources);

    std::size_t dictionaries;
    std::size_t finished_runs;
    std::size_t each_open_run;
  };

  std::size_t max_rows_of(const SegmentPlan& plan, std::size_t memory_bytes) const;
  void build(std::vector<SegmentPlan> whole_plans, SegmentSink& sink);

  const TuningConfig& tuning_;
  const PartitionsSpec& partitions_;
  const bool rollup_;
  RowCounts& counts_;
  Job& job_;
  const MemoryShares shares_;
  StagedColumns staged_;
  RunStore store_;
  InputReader reader_;
  std::vector<SegmentRecord> records_;
};

/// Orders segments by chunk, and numbers those of each chunk in the order that they are given in.
void number_partitions(std::vector<SegmentRecord>& segments);

}  // namespace ovate
