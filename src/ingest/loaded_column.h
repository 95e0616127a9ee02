#pragma once

#include <span>

#include "ingest/cells.h"
#include "ingest/staged_columns.h"

namespace ovate {

/// One column of the rows that are becoming a segment, whole and in memory, in the order of their runs. A dimension's
/// values are numbered so that comparing rows is comparing numbers. It may point into those runs.
class LoadedColumn {
 public:
  /// The dictionaries must be sorted.
  LoadedColumn(Cells cells, const StagedColumn& column);

  /// A dimension is either words, or ids that ascend with its values and lie below id_limit().
  const Cells& cells() const { return cells_; }
  std::size_t id_limit() const { return id_limit_; }

  /// These rows as ordinary values. Strings come with a sorted table, which may hold others too.
  Column take(std::span<const std::uint32_t> rows) const;

 private:
  void number_strings(StringColumn strings);
  void number_lists(StringColumn lists);
  void number_mixed_values(const StringColumn& texts);

  const StagedColumn& column_;
  Cells cells_;
  std::size_t id_limit_ = 0;
  /// What the ids stand for. Its entries are tagged texts if `is_mixed_`.
  std::shared_ptr<const StringTable> table_;
  bool is_mixed_ = false;
  /// In place of the table, for a multi-value dimension.
  Column lists_;
  /// For mixed values, where different entries may share an id.
  Buffer<std::uint32_t> entry_of_row_;
};

}  // namespace ovate
