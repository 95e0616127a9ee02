#include "query/result_order.h"

#include <algorithm>

#include "column/sort.h"
#include "expression/coercion.h"

namespace ovate {
namespace {

using Comparison = std::function<int(std::uint32_t, std::uint32_t)>;

template <class T>
Comparison compare_numbers(const ColumnPtr& column, int sign) {
  return [column, &numbers = std::get<NumberColumn<T>>(*column), sign](std::uint32_t left, std::uint32_t right) {
    const auto key = [&](std::uint32_t row) {
      if constexpr (std::is_integral_v<T>)
        return std::pair(!numbers.is_null(row), numbers.values[row]);
      else
        return std::pair(!numbers.is_null(row), ordered_bits(numbers.values[row]));
    };
    const auto order = key(left) <=> key(right);
    return order < 0 ? -sign : order > 0 ? sign : 0;
  };
}

Comparison compare_texts(const ColumnPtr& column, StringOrder order, int sign) {
  const auto& strings = std::get<StringColumn>(*column);
  if (order == StringOrder::Lexicographic && strings.table->sorted) {
    return [column, &ids = strings.ids, sign](std::uint32_t left, std::uint32_t right) {
      return ids[left] < ids[right] ? -sign : ids[left] > ids[right] ? sign : 0;
    };
  }
  return [column, &strings, order, sign](std::uint32_t left, std::uint32_t right) {
    return sign * compare_strings(order, strings.text(left), strings.text(right));
  };
}

Comparison comparison_of(ColumnPtr column, const Ordering& ordering) {
  const int sign = ordering.descending ? -1 : 1;
  if (ordering.as_text && !std::holds_alternative<ValueColumn>(*column)) column = cast_column(column, {});
  if (const auto* strings = std::get_if<StringColumn>(column.get()); strings != nullptr && !strings->is_multi_value()) {
    return compare_texts(column, ordering.as_text.value_or(StringOrder::Lexicographic), sign);
  }
  if (std::holds_alternative<LongColumn>(*column)) return compare_numbers<std::int64_t>(column, sign);
  if (std::holds_alternative<DoubleColumn>(*column)) return compare_numbers<double>(column, sign);
  if (std::holds_alternative<FloatColumn>(*column)) return compare_numbers<float>(column, sign);
  return [column, sign](std::uint32_t left, std::uint32_t right) {
    return sign * compare_values(value_at(*column, left), value_at(*column, right));
  };
}

}  // namespace

ResultOrder::ResultOrder(const Batch& batch, std::span<const Ordering> orderings) {
  for (const Ordering& ordering : orderings) comparisons_.push_back(comparison_of(batch[ordering.column], ordering));
}

void ResultOrder::sort(Buffer<std::uint32_t>& rows, std::size_t limit) const {
  const auto before = [&](std::uint32_t left, std::uint32_t right) {
    for (const Comparison& comparison : comparisons_) {
      if (const int order = comparison(left, right)) return order < 0;
    }
    return left < right;
  };
  if (limit < rows.size()) {
    std::partial_sort(rows.begin(), rows.begin() + limit, rows.end(), before);
    rows.resize(limit);
  } else if (!std::is_sorted(rows.begin(), rows.end(), before)) {
    std::sort(rows.begin(), rows.end(), before);
  }
}

}  // namespace ovate
