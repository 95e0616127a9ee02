#include "query/post_aggregator.h"

#include "base/error.h"
#include "expression/expression.h"

namespace ovate {
namespace {

template <class T>
NumberColumn<T> numbers_of(const TotalsFunction& operand, const Totals& totals) {
  const ColumnType type{std::is_integral_v<T> ? ColumnType::Kind::Long : ColumnType::Kind::Double};
  return std::get<NumberColumn<T>>(*cast_column(operand(totals), type));
}

template <class T>
ColumnPtr find_extremes(const std::vector<TotalsFunction>& operands, bool greatest, const Totals& totals) {
  NumberColumn<T> best = numbers_of<T>(operands[0], totals);
  for (const TotalsFunction& operand : std::span(operands).subspan(1)) {
    const NumberColumn<T> other = numbers_of<T>(operand, totals);
    for (std::size_t row = 0; row < best.values.size(); ++row) {
      const bool is_better = greatest ? other.values[row] > best.values[row] : other.values[row] < best.values[row];
      if (other.is_null(row) || !(is_better || best.is_null(row))) continue;
      best.values[row] = other.values[row];
      if (best.is_null(row)) best.nulls[row] = 0;
    }
  }
  return share(std::move(best));
}

}  // namespace

TotalsFunction arithmetic(std::vector<TotalsFunction> operands, double (*combine)(double, double)) {
  return [operands = std::move(operands), combine](const Totals& totals) {
    DoubleColumn result = numbers_of<double>(operands[0], totals);
    for (const TotalsFunction& operand : std::span(operands).subspan(1)) {
      const DoubleColumn other = numbers_of<double>(operand, totals);
      for (std::size_t row = 0; row < result.values.size(); ++row) {
        result.values[row] = combine(result.values[row], other.values[row]);
        if (result.is_null(row) || other.is_null(row)) result.set_null(row);
      }
    }
    return share(std::move(result));
  };
}

TotalsFunction extreme(std::vector<TotalsFunction> operands, bool greatest, bool as_long) {
  return [operands = std::move(operands), greatest, as_long](const Totals& totals) {
    return as_long ? find_extremes<std::int64_t>(operands, greatest, totals)
                   : find_extremes<double>(operands, greatest, totals);
  };
}

TotalsFunction of_sketches(std::vector<TotalsFunction> sketches,
                           std::function<Value(std::span<const std::string_view>)> function) {
  return [sketches = std::move(sketches), function = std::move(function)](const Totals& totals) {
    std::vector<ColumnPtr> columns;
    for (const TotalsFunction& sketch : sketches) columns.push_back(sketch(totals));
    std::vector<Value> results(totals.stored.rows);
    std::vector<Value> cells(columns.size());
    std::vector<std::string_view> bytes(columns.size());
    for (std::size_t row = 0; row < results.size(); ++row) {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const Value& cell = cells[index] = value_at(*columns[index], row);
        if (!cell.is_null() && !cell.is_bytes())
          refuse("a post-aggregator needs a sketch, not {}", describe(cell.kind()));
        bytes[index] = cell.is_null() ? std::string_view() : cell.as_string();
      }
      results[row] = function(bytes);
    }
    return share(column_of(std::move(results)));
  };
}

}  // namespace ovate
