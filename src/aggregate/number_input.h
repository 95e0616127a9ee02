#pragma once

#include <span>

#include "column/column_type.h"
#include "column/convert.h"

namespace ovate {

/// The numbers that an aggregator finds in a column, each with its group.
template <class T>
class NumberInput {
 public:
  /// With a report, by the rules of ingestion. Otherwise by those of a query, where each of a row's values counts,
  /// and text that is no number counts as `neutral`.
  NumberInput(const ColumnPtr& column, std::span<const std::uint32_t> groups, std::string_view name,
              ConversionReport* report, T neutral = 0);
  NumberInput(const NumberInput&) = delete;

  const NumberColumn<T>& numbers() const { return std::get<NumberColumn<T>>(*numbers_); }
  std::span<const std::uint32_t> groups() const { return groups_; }

 private:
  ColumnPtr numbers_;
  std::span<const std::uint32_t> groups_;
  Buffer<std::uint32_t> group_of_each_value_;
};

template <class T>
ColumnType number_type() {
  using Kind = ColumnType::Kind;
  return {std::is_integral_v<T> ? Kind::Long : std::is_same_v<T, float> ? Kind::Float : Kind::Double};
}

/// Points to a column that it does not keep alive.
inline ColumnPtr borrow(const Column& column) { return {ColumnPtr(), &column}; }

}  // namespace ovate
