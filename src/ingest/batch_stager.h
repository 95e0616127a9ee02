#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/dimension_reader.h"
#include "ingest/row_selector.h"

namespace ovate {

/// A batch on which all is done that needs no run, and so no lock.
struct StagedBatch {
  struct Key {
    StagedColumn* column;
    Cells* cells;
  };

  std::size_t rows() const { return keys.front().cells->rows; }

  /// The time, and then the dimensions.
  std::vector<Key> keys;
  /// With rollup, one for each row.
  Buffer<std::uint64_t> hashes;
  const Batch& fields;
  /// For each metric, what it takes in place of `fields`, if anything.
  std::vector<std::optional<Batch>> metric_inputs;
};

/// For one thread.
class BatchStager {
 public:
  explicit BatchStager(StagedColumns& staged);

  /// The result is valid until the next call, and as long as `rows`. Bad values are reported by their place in `rows`.
  /// Discovered dimensions are noted as seen in that batch.
  StagedBatch stage(const SelectedRows& rows, Appearance batch, ConversionReport& report);

 private:
  DimensionReader* reader_for(const std::string& field, std::optional<Appearance> seen);

  StagedColumns& staged_;
  StagedColumn& time_column_;
  /// Spares the lock of StagedColumns. Null for a field that feeds no dimension.
  std::unordered_map<std::string, std::unique_ptr<DimensionReader>> readers_;
  Cells times_;
  std::vector<std::unique_ptr<Accumulator>> metric_readers_;
};

}  // namespace ovate
