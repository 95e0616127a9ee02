#include "query/timed_pairs.h"

#include "base/strings.h"
#include "column/convert.h"

namespace ovate {

ColumnPtr describe_pairs(const Column& pairs, const ColumnType& type) {
  const ColumnType::Kind kind = paired_type(type).kind;
  ValueColumn described{std::vector<Value>(row_count(pairs))};
  for (std::size_t row = 0; row < described.values.size(); ++row) {
    const Value bytes = value_at(pairs, row);
    if (bytes.is_null()) continue;
    const TimedPair pair = TimedPair::of(bytes);
    Value value = pair.value_as(kind);
    if (kind == ColumnType::Kind::Float && !value.is_null()) {
      // The double that prints as the float does.
      value = parse_double(number_text(static_cast<float>(value.as_double()))).value_or(value.as_double());
    }
    described.values[row] = Value::object({{"lhs", pair.time}, {"rhs", std::move(value)}});
  }
  return share(std::move(described));
}

}  // namespace ovate
