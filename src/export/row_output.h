#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "export/record_reader.h"

namespace ovate {

/// Takes a file's bytes in order, and may throw.
using ByteOutput = std::function<void(std::string_view bytes)>;

/// Writes batches in one file format.
class RowOutput {
 public:
  virtual ~RowOutput() = default;

  /// A PrepareBatch.
  virtual Delivery prepare(const Batch& batch) = 0;
  /// Writes what ends the file. Without this call, the file is not valid Parquet or Arrow.
  virtual void finish() {}
  /// For ReaderOptions.
  virtual std::size_t best_batch_rows() const { return kUsualBatchRows; }
};

/// These are loaded on demand, from typed_formats.
extern "C" {
/// With Snappy. Columns are encoded on `threads` threads.
std::unique_ptr<RowOutput> parquet_output(std::vector<OutputField> fields, ByteOutput out, std::size_t threads);
/// Arrow's IPC file format, also called Feather.
std::unique_ptr<RowOutput> arrow_output(std::vector<OutputField> fields, ByteOutput out);
}

/// Values are as in a scan's answer, but for times, which are ISO 8601.
std::unique_ptr<RowOutput> json_lines_output(std::vector<OutputField> fields, ByteOutput out);
/// With a header. Unless `raw`, text that a spreadsheet would run as a formula gets a ' before it.
std::unique_ptr<RowOutput> csv_output(std::vector<OutputField> fields, ByteOutput out, bool raw);

}  // namespace ovate
