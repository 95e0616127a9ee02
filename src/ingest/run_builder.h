#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "ingest/batch_stager.h"
#include "ingest/group_table.h"
#include "ingest/run.h"

namespace ovate {

/// Collects rows into a run. With rollup, rows that are equal within the run are combined at once; the segment builder
/// combines those of different runs.
class RunBuilder {
 public:
  RunBuilder(const StagedColumns& staged, ChunkMap& chunks);

  /// Where a batch's rows went.
  struct Places {
    Buffer<std::uint32_t> groups;
    std::size_t rows_in_run = 0;
    std::size_t rows_reserved = 0;
  };

  /// A batch is added in steps: its keys, and then each metric. Different steps may run at once.
  Places add_keys(StagedBatch& batch);
  void add_metric(std::size_t metric, const StagedBatch& batch, const Places& places, ConversionReport& report);
  /// These four are for the step of the keys.
  void reserve(std::size_t rows);
  std::size_t rows_reserved() const { return rows_reserved_; }
  std::size_t rows() const { return rows_; }
  std::size_t key_bytes() const;
  /// For any thread.
  std::size_t metric_bytes() const { return metric_bytes_; }
  /// There must be rows. The builder can then start the next run.
  std::shared_ptr<Run> finish(Run::Position position);

 private:
  void append(const StagedBatch& batch, const Buffer<std::uint32_t>* selected);
  /// Appends the rows that equal none in the run, and returns each row's place in it.
  Buffer<std::uint32_t> roll_up(StagedBatch& batch);
  Grouping group_by_chunk();

  const StagedColumns& staged_;
  ChunkMap& chunks_;
  /// These two are indexed as the staged columns are. The second is null for all but the run's time and dimensions.
  std::vector<Cells> columns_;
  std::vector<StagedColumn*> key_columns_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  std::atomic<std::size_t> metric_bytes_{0};
  GroupTable groups_;
  std::uint32_t rows_ = 0;
  std::size_t rows_reserved_ = 0;
};

}  // namespace ovate
