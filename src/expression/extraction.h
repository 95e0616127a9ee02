#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "column/batch.h"

namespace ovate {

/// One of Druid's extraction functions. Immutable and thread-safe.
class Extraction {
 public:
  /// Takes null, a string or a number.
  using Function = std::function<std::optional<std::string>(const Value&)>;

  explicit Extraction(Function function) : function_(std::move(function)) {}

  /// Nothing stands for null.
  std::optional<std::string> operator()(const Value& value) const { return function_(value); }
  /// A StringColumn of the results, multi-value if `column` is. Runs once for each table entry in use. The result's
  /// table is not sorted, and its entries may repeat.
  ColumnPtr apply(const ColumnPtr& column) const;

 private:
  Function function_;
};

using ExtractionPtr = std::shared_ptr<const Extraction>;

/// A column, or what an extraction function makes of it.
struct ExtractedColumn {
  std::string name;
  ExtractionPtr extraction;

  ColumnPtr read(const Batch& batch) const { return extraction ? extraction->apply(batch[name]) : batch[name]; }
};

}  // namespace ovate
