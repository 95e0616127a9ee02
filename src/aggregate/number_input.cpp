#include "aggregate/number_input.h"

#include "expression/distinct_strings.h"
#include "expression/expression.h"

namespace ovate {
namespace {

template <class T>
T read_number(std::string_view text, T neutral) {
  if (const auto whole = parse_long(text)) return static_cast<T>(*whole);
  const auto number = parse_double(text);
  if (!number) return neutral;
  if constexpr (std::is_integral_v<T>) return truncate_to_long(*number);
  return static_cast<T>(*number);
}

template <class T>
Column read_each_string(const StringColumn& strings, T neutral) {
  const DistinctStrings distinct = distinct_strings(strings);
  NumberColumn<T> numbers{Buffer<T>(distinct.values.rows())};
  for (std::size_t row = 0; row < numbers.values.size(); ++row) {
    numbers.values[row] = read_number(distinct.values.text(row), neutral);
    if (is_null(distinct.values.text(row))) numbers.set_null(row);
  }
  return take(std::move(numbers), distinct.rows);
}

}  // namespace

template <class T>
NumberInput<T>::NumberInput(const ColumnPtr& column, std::span<const std::uint32_t> groups, std::string_view name,
                            ConversionReport* report, T neutral)
    : numbers_(column), groups_(groups) {
  if (std::holds_alternative<NumberColumn<T>>(*column)) return;
  if (report != nullptr) {
    numbers_ = to_numbers<T>(column, name, NumberUse::Metric, *report);
    return;
  }
  if (const auto* strings = std::get_if<StringColumn>(column.get())) {
    numbers_ = share(read_each_string(*strings, neutral));
    if (!strings->is_multi_value()) return;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      group_of_each_value_.resize(strings->offsets[row + 1], groups[row]);
    }
    groups_ = group_of_each_value_;
    return;
  }
  numbers_ = cast_column(column, number_type<T>());
}

template class NumberInput<std::int64_t>;
template class NumberInput<float>;
template class NumberInput<double>;

}  // namespace ovate
