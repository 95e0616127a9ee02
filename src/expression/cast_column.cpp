#include "column/convert.h"
#include "expression/coercion.h"
#include "expression/expression.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

template <class T, class From>
NumberColumn<T> cast_numbers(const NumberColumn<From>& numbers) {
  NumberColumn<T> cast{Buffer<T>(numbers.values.size()), numbers.nulls};
  std::ranges::transform(numbers.values, cast.values.begin(), [](From number) {
    if constexpr (std::is_integral_v<T> && std::is_floating_point_v<From>) return truncate_to_long(number);
    return static_cast<T>(number);
  });
  return cast;
}

/// `number_at` gives a row's number, or null.
template <class T>
NumberColumn<T> collect_numbers(std::size_t rows, const std::function<Value(std::size_t)>& number_at) {
  NumberColumn<T> numbers{Buffer<T>(rows)};
  for (std::size_t row = 0; row < rows; ++row) {
    if (const Value number = number_at(row); number.is_null()) {
      numbers.set_null(row);
    } else if constexpr (std::is_integral_v<T>) {
      numbers.values[row] = long_or_zero(number);
    } else {
      numbers.values[row] = static_cast<T>(number.as_double());
    }
  }
  return numbers;
}

template <class T>
Column parse_strings(const StringColumn& strings) {
  const auto parse = [](const StringColumn& texts) {
    return collect_numbers<T>(texts.rows(), [&](std::size_t row) { return text_to_number(texts.text(row)); });
  };
  if (2 * strings.table->entries.size() > strings.rows()) return parse(strings);
  return take(parse(StringColumn::of_entries(strings.table)), strings.ids);
}

template <class T>
ColumnPtr cast_to_numbers(const ColumnPtr& column) {
  if (std::holds_alternative<NumberColumn<T>>(*column)) return column;
  const std::size_t rows = row_count(*column);
  const auto row_by_row = [&] {
    return collect_numbers<T>(rows, [&](std::size_t row) { return to_number(value_at(*column, row)); });
  };
  return share(std::visit(Overloaded{[&](const NullColumn&) -> Column {
                                       return NumberColumn<T>{Buffer<T>(rows, 0), Buffer<std::uint8_t>(rows, 1)};
                                     },
                                     [&](const StringColumn& strings) -> Column {
                                       return strings.is_multi_value() ? row_by_row() : parse_strings<T>(strings);
                                     },
                                     [&](const ValueColumn&) -> Column { return row_by_row(); },
                                     [](const auto& numbers) -> Column { return cast_numbers<T>(numbers); }},
                          *column));
}

}  // namespace

ColumnPtr cast_column(const ColumnPtr& column, const ColumnType& type) {
  if (type.kind == Kind::Long) return cast_to_numbers<std::int64_t>(column);
  if (type.kind == Kind::Float) return cast_to_numbers<float>(column);
  if (type.kind == Kind::Double) return cast_to_numbers<double>(column);
  if (type.kind == Kind::String) return to_strings(column);
  if (!type.is_array()) return column;
  ValueColumn arrays{std::vector<Value>(row_count(*column))};
  for (std::size_t row = 0; row < arrays.values.size(); ++row) {
    arrays.values[row] = try_cast(value_at(*column, row), type.kind).value_or(Value());
  }
  return share(std::move(arrays));
}

}  // namespace ovate
