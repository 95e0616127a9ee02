#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/value.h"

namespace ovate {

/// Rows that are all null.
struct NullColumn {
  std::size_t rows = 0;
};

template <class T>
struct NumberColumn {
  using Number = T;

  /// A null row holds 0.
  Buffer<T> values;
  /// 1 for a null row. May be empty, if there is none.
  Buffer<std::uint8_t> nulls;
  /// For longs: milliseconds since 1970, because their file says so. No timestampSpec format applies.
  bool is_time = false;

  bool is_null(std::size_t row) const { return !nulls.empty() && nulls[row] != 0; }
  void set_null(std::size_t row) {
    nulls.resize(values.size(), 0);
    nulls[row] = 1;
    values[row] = 0;
  }
};

using BoolColumn = NumberColumn<std::uint8_t>;
using LongColumn = NumberColumn<std::int64_t>;
using FloatColumn = NumberColumn<float>;
using DoubleColumn = NumberColumn<double>;

/// A null string is a view with no data pointer; an empty one has a pointer.
inline bool is_null(std::string_view text) { return text.data() == nullptr; }

/// The strings that a StringColumn's ids refer to. Batches may share one, so work done for each entry can be kept for
/// as long as the table stays the same.
struct StringTable {
  /// Valid UTF-8, or null. Entries may repeat unless `sorted`.
  Buffer<std::string_view> entries;
  /// The entries are distinct and ascend as Druid's dictionaries do: null first, then by compare_as_java.
  bool sorted = false;
  /// 16 bytes may be read past the end of any entry, as they may in a Buffer or an Arena.
  bool padded = false;
  /// The entries are fields of a delimited file, where an empty one in a numeric column is null.
  bool untyped = false;
  /// Between them, these keep the entries' bytes alive.
  Arena arena;
  std::shared_ptr<const void> owner;
};

struct StringColumn {
  std::shared_ptr<const StringTable> table;
  Buffer<std::uint32_t> ids;
  /// Empty, except in a multi-value column, where row r holds ids[offsets[r]] up to ids[offsets[r + 1]].
  Buffer<std::uint32_t> offsets;

  /// The column whose row r is entry r.
  static StringColumn of_entries(std::shared_ptr<const StringTable> table);

  bool is_multi_value() const { return !offsets.empty(); }
  std::size_t rows() const { return is_multi_value() ? offsets.size() - 1 : ids.size(); }
  /// For a single-value column.
  std::string_view text(std::size_t row) const { return table->entries[ids[row]]; }
  std::span<const std::uint32_t> ids_of(std::size_t row) const {
    if (!is_multi_value()) return {&ids[row], 1};
    return {ids.data() + offsets[row], ids.data() + offsets[row + 1]};
  }
};

/// Rows that differ in type, or hold arrays, objects or bytes. The general and slow case.
struct ValueColumn {
  std::vector<Value> values;
};

using Column = std::variant<NullColumn, BoolColumn, LongColumn, FloatColumn, DoubleColumn, StringColumn, ValueColumn>;
using ColumnPtr = std::shared_ptr<const Column>;

/// Makes one visitor of several lambdas, for std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

ColumnPtr share(Column column);
std::size_t row_count(const Column& column);
/// A float gives its exact double. A multi-value row gives null, one string or an array, as in Druid's scan.
Value value_at(const Column& column, std::size_t row);
/// The same for every row.
std::vector<Value> values_of(const Column& column);
std::vector<Value> values_of(Column&& column);
/// The given rows, in that order. Strings keep their table.
Column take(const Column& column, std::span<const std::uint32_t> rows);
/// The values as a typed column if they are all null or of one scalar kind, else as a ValueColumn.
Column column_of(std::vector<Value> values);

}  // namespace ovate
