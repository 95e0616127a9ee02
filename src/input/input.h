#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "column/batch.h"

namespace ovate {

/// Where a row came from.
struct RowOrigin {
  std::string file;
  /// From 1. In a binary format, the row's number.
  std::uint64_t line = 0;
  /// The whole row: its text as it stood, or JSON for a binary format.
  std::string text;
};

/// A row that gave no fields at all.
struct UnparseableRow {
  RowOrigin origin;
  std::string reason;
};

/// The fields that a task reads. A reader may leave out all others.
struct FieldSelection {
  std::string time_column;
  /// The rows need not have the time column, since there is a missingValue.
  bool time_is_optional = false;
  /// Includes the time column. A batch uses these spellings, whatever its file's header has.
  std::vector<std::string> named;
  /// Those of `named` that are read only as numbers, such as numeric dimensions and the inputs of sums.
  std::vector<std::string> numeric;
  /// Those of `named` that are read only as string dimensions. A decimal then keeps its digits.
  std::vector<std::string> textual;
  /// Also every other field but `excluded`. Batches then list their columns in order of first appearance.
  bool discover = false;
  /// Discovery includes arrays and objects, as under useSchemaDiscovery.
  bool discover_nested = false;
  std::vector<std::string> excluded;
};

struct InputBatch {
  Batch rows;
  std::vector<UnparseableRow> unparseable;
  /// How much of Input::total_bytes() this was.
  std::uint64_t bytes = 0;
};

/// A stretch of the input that one thread reads, a few megabytes long at most.
class Morsel {
 public:
  virtual ~Morsel() = default;

  /// Orders the morsels of an input as their rows are ordered.
  std::uint64_t position = 0;
  /// In an input of files, the number of the one that the rows are from.
  std::size_t file = 0;

  /// The next rows, few enough to stay in the processor's cache, or nothing at the end. Their strings may point into
  /// buffers that the next call reuses. Throws Error for a file that cannot be read on.
  virtual std::optional<InputBatch> next() = 0;
  /// For a row of the latest batch. May be slow the first time.
  virtual RowOrigin origin(std::size_t row) = 0;
};

/// The rows of a task's input source, cut up so that every core can work inside one file.
class Input {
 public:
  virtual ~Input() = default;

  /// Thread-safe. Gives nullptr when none is left. Positions ascend within a file, but several files may be open
  /// at once.
  virtual std::unique_ptr<Morsel> next_morsel() = 0;
  /// For progress. 0 if unknown.
  virtual std::uint64_t total_bytes() const = 0;
};

}  // namespace ovate
