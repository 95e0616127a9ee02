#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/value.h"
#include "column/column_type.h"

namespace ovate {

/// The complex types of such pairs are named so, and then after their value's type.
inline constexpr std::string_view kTimedPairPrefix = "serializablePairLong";

inline bool is_timed_pair(const ColumnType& type) { return type.complex_name.starts_with(kTimedPairPrefix); }
ColumnType paired_type(const ColumnType& type);

/// What a first or last aggregator keeps. In a column it is bytes: the time, 1 for null or else 0, and the value.
struct TimedPair {
  /// Views the bytes. Throws Error if they are too few.
  static TimedPair of(const Value& bytes);
  static Value bytes_for(std::int64_t time, const Value& value, ColumnType::Kind kind);
  Value to_bytes() const;
  /// Throws Error if the value is not of this kind.
  Value value_as(ColumnType::Kind kind) const;

  std::int64_t time = 0;
  /// A text, or a number as it lies in memory.
  std::optional<std::string_view> value;
};

}  // namespace ovate
