#pragma once

#include "column/convert.h"
#include "ingest/cells.h"
#include "ingest/entry_cache.h"
#include "ingest/staged_columns.h"

namespace ovate {

/// Turns an input field into the cells of one dimension, a batch at a time. For one thread.
class DimensionReader {
 public:
  explicit DimensionReader(StagedColumn& column) : column_(column) {}

  /// The cells may point into `field`, and are valid until the next call.
  Cells& read(const ColumnPtr& field, ConversionReport& report);
  StagedColumn& column() const { return column_; }

 private:
  /// Gives the dictionary's id for each of the column's, and returns true, unless the dictionary is closed.
  bool intern(const StringColumn& strings, Buffer<std::uint32_t>& ids);
  void read_strings(ColumnPtr field);
  void read_lists(const StringColumn& lists);

  StagedColumn& column_;
  Cells cells_;
  /// Keeps alive the strings that the cells point to.
  ColumnPtr strings_;
  Buffer<std::uint32_t> item_ids_;
  Buffer<char> id_lists_;
  EntryCache<std::uint32_t, std::uint32_t(-1)> dictionary_ids_;
};

}  // namespace ovate
