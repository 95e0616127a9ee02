#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "export/item_cutter.h"
#include "export/output_field.h"

namespace ovate {

/// Turns the items of a query's answer into rows. Throws DruidError for an item that has another shape.
class ReplyReader {
 public:
  ReplyReader(const Value& query, std::span<const OutputField> fields, std::function<void(Batch)> on_batch);
  ~ReplyReader();

  void feed(std::string_view bytes) { cutter_.feed(bytes); }
  /// Throws unless the answer is complete.
  void finish();

 private:
  struct Parser;

  void read_item(std::string_view item);
  void add_row(const Value& timestamp, const Value& row);
  void flush_rows();

  bool is_scan_;
  std::span<const OutputField> fields_;
  std::function<void(Batch)> on_batch_;
  ItemCutter cutter_;
  std::unique_ptr<Parser> parser_;
  /// For each field, the values of aggregated rows that wait for a batch to fill.
  std::vector<std::vector<Value>> waiting_;
};

}  // namespace ovate
