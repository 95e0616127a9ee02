#pragma once

#include <span>

#include "column/column_type.h"
#include "column/convert.h"

namespace ovate {

/// The numbers that an aggregator finds in a column, each with its group.
template <class T>
class NumberInput {
 public:
  /// With a report, by the rules of ingestion. Otherwise by those of a query, where each of a row's values counts.
  NumberInput(const ColumnPtr& column, std::span<const std::uint32_t> groups, std::string_view name,
              ConversionReport* report);
  NumberInput(const NumberInput&) = delete;

  const NumberColumn<T>& numbers() const { return std::get<NumberColumn<T>>(*numbers_); }
  std::span<const std::uint32_t> groups() const { return groups_; }

 private:
  ColumnPtr numbers_;
  std::span<const std::uint32_t> groups_;
  Buffer<std::uint32_t> group_of_each_value_;
};

/// Points to a column that it does not keep alive.
inline ColumnPtr borrow(const Column& column) { return {ColumnPtr(), &column}; }

}  // namespace ovate
