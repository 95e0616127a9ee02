#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "column/column_type.h"
#include "expression/filter.h"
#include "expression/string_order.h"

namespace ovate {

/// A null end is no bound.
struct ValueRange {
  Value lower;
  Value upper;
  bool lower_open = false;
  bool upper_open = false;
};

/// The longs from `first` to `last`.
struct KeyRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// Adds a range, which may be empty, after the last.
void append_entries(std::vector<EntryRange>& ranges, EntryRange range);

/// What a filter on one column says of each value.
struct Predicate {
  /// The numbers that pass, for each type of column, in ascending ranges that do not overlap. Floats and doubles are
  /// given by their ordered_bits.
  struct Numbers {
    std::vector<KeyRange> longs;
    std::vector<KeyRange> floats;
    std::vector<KeyRange> doubles;
  };

  Truth on_null = Truth::Unknown;
  /// For a column of numbers, where that differs.
  std::optional<Truth> on_null_number;
  std::function<bool(std::string_view)> on_string;
  /// Given the entries of a sorted table but null, the ascending ranges of those that pass. Optional.
  std::function<std::vector<EntryRange>(std::span<const std::string_view>)> search;
  /// Absent, a number is tested as its text.
  std::optional<Numbers> numbers;
  /// For an array or an object. Absent, an array passes if an item does.
  std::function<bool(const Value&)> on_container;

  Truth operator()(const Value& value) const;
  Buffer<Truth> evaluate(const Column& column) const;
  std::vector<EntryRange> entries_at_least(const StringTable& sorted, Truth least) const;
};

/// The filters selector and in, whose values are strings or null.
Predicate test_among_texts(std::span<const Value> texts);
/// The filters equals and inType, whose values are null or of `type`.
Predicate test_among_values(std::span<const Value> values, ColumnType::Kind type);
/// The filter range, whose ends are of `type`.
Predicate test_range(const ValueRange& range, ColumnType::Kind type);
/// The filter bound, whose ends are strings.
Predicate test_bound(const ValueRange& range, StringOrder order);
Predicate test_like(std::string_view pattern, std::string_view escape);
Predicate test_null();
/// The filter arrayContainsElement. A scalar counts as an array of one item.
Predicate test_has_item(const Value& item, ColumnType::Kind type);

}  // namespace ovate
