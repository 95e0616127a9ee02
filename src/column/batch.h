#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "column/column.h"

namespace ovate {

inline constexpr std::string_view kTimeColumn = "__time";

struct NamedColumn {
  std::string name;
  ColumnPtr column;
};

/// Some rows, column by column: the one currency between stages. Copies share their columns.
struct Batch {
  std::size_t rows = 0;
  /// Names are distinct. A column that is missing reads as null.
  std::vector<NamedColumn> columns;

  /// The column, or nullptr.
  ColumnPtr find(std::string_view name) const;
  /// The column, or nulls.
  ColumnPtr operator[](std::string_view name) const;
  /// Replaces or appends a column.
  void set(std::string_view name, ColumnPtr column);
};

Batch take(const Batch& batch, std::span<const std::uint32_t> rows);

/// A cell that could not be read as its column's type. Whoever finds one goes on as if it were null.
struct BadValue {
  std::uint32_t row = 0;
  std::string column;
  Value value;
  /// Completes "the value ...", as in "is not a number".
  std::string reason;
};

using BadValues = std::vector<BadValue>;

}  // namespace ovate
