#include "aggregate/number_input.h"

#include "expression/expression.h"

namespace ovate {

template <class T>
NumberInput<T>::NumberInput(const ColumnPtr& column, std::span<const std::uint32_t> groups, std::string_view name,
                            ConversionReport* report)
    : numbers_(column), groups_(groups) {
  if (std::holds_alternative<NumberColumn<T>>(*column)) return;
  if (report != nullptr) {
    numbers_ = to_numbers<T>(column, name, NumberUse::Metric, *report);
    return;
  }
  if (const auto* strings = std::get_if<StringColumn>(column.get()); strings && strings->is_multi_value()) {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      group_of_each_value_.resize(strings->offsets[row + 1], groups[row]);
    }
    groups_ = group_of_each_value_;
    numbers_ = share(StringColumn{strings->table, strings->ids});
  }
  using Kind = ColumnType::Kind;
  numbers_ = cast_column(numbers_, {std::is_integral_v<T> ? Kind::Long : sizeof(T) == 4 ? Kind::Float : Kind::Double});
}

template class NumberInput<std::int64_t>;
template class NumberInput<float>;
template class NumberInput<double>;

}  // namespace ovate
