#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/dimension_reader.h"
#include "ingest/group_table.h"
#include "ingest/row_selector.h"
#include "ingest/run.h"

namespace ovate {

/// Collects one thread's rows into a run. With rollup, rows that are equal within the run are combined at once; the
/// segment builder combines those of different runs.
class RunBuilder {
 public:
  RunBuilder(StagedColumns& staged, ChunkMap& chunks);

  /// Bad values are reported by their place in `rows`. Discovered dimensions are noted as seen in that batch.
  void add(const SelectedRows& rows, Appearance batch, ConversionReport& report);
  std::size_t rows() const { return rows_; }
  std::size_t bytes() const;
  /// There must be rows. The builder can then start the next run.
  std::shared_ptr<Run> finish(Run::Position position);

 private:
  /// A batch's cells for the time or a dimension.
  struct KeyCells {
    StagedColumn* column;
    Cells* cells;
  };

  StagedColumn* dimension_for(const std::string& field, std::optional<Appearance> seen);
  std::vector<KeyCells> read_keys(const SelectedRows& rows, Appearance batch, ConversionReport& report);
  void append(const std::vector<KeyCells>& keys, const Buffer<std::uint32_t>* selected);
  /// Appends the rows that equal none in the run, and returns each row's place in it.
  Buffer<std::uint32_t> roll_up(std::vector<KeyCells> keys, std::size_t batch_rows);
  Grouping group_by_chunk();

  StagedColumns& staged_;
  StagedColumn& time_column_;
  ChunkMap& chunks_;
  /// Spares the lock of StagedColumns. Null for a field that feeds no dimension.
  std::unordered_map<std::string, StagedColumn*> known_fields_;
  /// These are indexed as the staged columns are.
  std::vector<Cells> columns_;
  std::vector<std::unique_ptr<DimensionReader>> readers_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  Cells batch_times_;
  GroupTable groups_;
  std::uint32_t rows_ = 0;
};

}  // namespace ovate
