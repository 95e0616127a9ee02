#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/dimension_reader.h"
#include "ingest/row_selector.h"

namespace ovate {

/// The time and the dimensions of a batch's rows, the time first.
struct BatchKeys {
  struct Key {
    StagedColumn* column;
    Cells* cells;
  };

  std::size_t rows() const { return keys.front().cells->rows; }

  std::vector<Key> keys;
  /// With rollup, one for each row.
  Buffer<std::uint64_t> hashes;
};

/// Stages the dimensions of one thread's batches.
class KeyReader {
 public:
  explicit KeyReader(StagedColumns& staged) : staged_(staged), time_column_(staged.time()) {}

  /// The cells are valid until the next call. Bad values are reported by their place in `rows`. Discovered dimensions
  /// are noted as seen in that batch.
  BatchKeys read(const SelectedRows& rows, Appearance batch, ConversionReport& report);

 private:
  DimensionReader* reader_for(const std::string& field, std::optional<Appearance> seen);

  StagedColumns& staged_;
  StagedColumn& time_column_;
  /// Spares the lock of StagedColumns. Null for a field that feeds no dimension.
  std::unordered_map<std::string, std::unique_ptr<DimensionReader>> readers_;
  Cells times_;
};

}  // namespace ovate
