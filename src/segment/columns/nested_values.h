#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "column/column.h"
#include "column/column_type.h"

namespace ovate::encoding {

/// The types that were found at one path, as Druid stores them.
class TypeSet {
 public:
  TypeSet() = default;
  explicit TypeSet(std::uint8_t bits) : bits_(bits) {}
  /// A scalar or an array. Floats count as doubles.
  static TypeSet of(ColumnType::Kind kind);

  std::uint8_t bits() const { return bits_; }
  bool is_single() const { return bits_ != 0 && (bits_ & (bits_ - 1)) == 0; }
  /// The narrowest type that can hold them all.
  ColumnType common() const;
  void add(TypeSet other) { bits_ |= other.bits_; }
  /// Makes room for an array that is empty or holds only nulls.
  void add_untyped_array();
  bool operator==(const TypeSet&) const = default;

 private:
  std::uint8_t bits_ = 0;
};

/// The scalars, and the arrays of scalars, that lie at one path.
struct NestedField {
  std::string path;
  TypeSet types;
  /// The rows that have something there, and its id.
  Buffer<std::uint32_t> rows;
  Buffer<std::uint32_t> ids;

  /// An id for each of the column's rows.
  Buffer<std::uint32_t> ids_of_all(std::size_t row_count) const;
};

/// A column's values, taken apart. Id 0 is null, and the others count through the four sorted dictionaries.
struct NestedValues {
  Buffer<std::string_view> strings;
  Buffer<std::int64_t> longs;
  Buffer<double> doubles;
  /// Each is the bytes of its items' ids.
  Buffer<std::string_view> arrays;
  /// Sorted by path. An array that holds objects or arrays gives a path for each position.
  std::vector<NestedField> fields;
  bool has_objects = false;
  Arena arena;

  /// The result views the strings of `values`.
  static NestedValues of(std::span<const Value> values);

  std::size_t first_long_id() const { return 1 + strings.size(); }
  std::size_t first_double_id() const { return first_long_id() + longs.size(); }
  std::size_t first_array_id() const { return first_double_id() + doubles.size(); }
  std::size_t cardinality() const { return first_array_id() + arrays.size(); }
};

inline constexpr std::string_view kRootPath = "$";

}  // namespace ovate::encoding
