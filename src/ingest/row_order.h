#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ingest/loaded_column.h"

namespace ovate {

struct RowOrder {
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    std::uint32_t size() const { return end - begin; }
  };

  /// Row numbers, sorted. Equal rows keep the order they had.
  Buffer<std::uint32_t> rows;
  /// The stretches of `rows` that are equal in every column, ascending.
  std::vector<Range> ties;
};

using ColumnLoader = std::function<std::shared_ptr<const LoadedColumn>(std::size_t column)>;

/// Sorts by each column in turn. A column is loaded only while some rows still tie, and is let go soon after.
RowOrder sort_rows(std::size_t rows, std::size_t columns, const ColumnLoader& load);

}  // namespace ovate
