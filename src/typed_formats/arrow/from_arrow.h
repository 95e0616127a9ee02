#pragma once

#include <memory>
#include <mutex>

#include "typed_formats/logical_values.h"

namespace arrow {
class Array;
class DataType;
}  // namespace arrow

namespace ovate {

/// Reads the successive arrays of one column. Thread-safe.
///
///     timestamps, dates          milliseconds since 1970; one with no zone counts as UTC
///     times of day, durations    the number, in its own unit
///     unsigned 64-bit numbers    a long, or digits where that is too small
///     lists; structs, maps       arrays, or multi-value strings where they are read as text; objects
///
/// Strings stay in the array's memory, and arrays with equal dictionaries give the same StringTable.
class ArrowImporter {
 public:
  explicit ArrowImporter(ValueOptions options) : options_(options) {}

  /// The array must be valid. Throws Error for text that is not UTF-8.
  Column read(const std::shared_ptr<arrow::Array>& array);

 private:
  ColumnPtr entries_of(const std::shared_ptr<arrow::Array>& dictionary);

  ValueOptions options_;
  std::mutex mutex_;
  std::shared_ptr<arrow::Array> dictionary_;
  ColumnPtr entries_;
};

/// The Druid type that holds such values best.
ColumnType column_type_of(const arrow::DataType& type);
bool is_time(const arrow::DataType& type);

}  // namespace ovate
