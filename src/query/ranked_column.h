#pragma once

#include <span>

#include "column/column.h"

namespace ovate {

/// Where each row stands among `count` distinct values, every one of which some row has.
struct Ranks {
  Buffer<std::uint32_t> of_row;
  std::size_t count = 0;
};

struct RankedColumn {
  Column column;
  Ranks ranks;
};

/// The rows of all pieces, in turn, ranked as compare_values does. No piece is multi-value.
RankedColumn concatenate_and_rank(std::span<const ColumnPtr> pieces);

}  // namespace ovate
