#include "query/query_plan.h"

#include <algorithm>

#include "query/timed_pairs.h"

namespace ovate {

std::vector<std::string> VirtualColumn::required_fields() const {
  return std::visit(Overloaded{[](const ExpressionPtr& expression) { return expression->required_fields(); },
                               [](const auto& other) { return std::vector{other.column}; }},
                    source);
}

ColumnType finalized_type(const Aggregator& aggregator) {
  ColumnType stored = aggregator.stored_type();
  if (stored.kind != ColumnType::Kind::Complex) return stored;
  if (is_timed_pair(stored)) return paired_type(stored);
  // Its options may leave a sketch as it is, or add bounds to its estimate, and an empty group shows which.
  const auto accumulator = aggregator.make_accumulator();
  accumulator->grow(1);
  const ColumnPtr empty = share(accumulator->finish());
  const ColumnPtr shown = aggregator.finalize(empty);
  if (shown == empty) return stored;
  if (value_at(*shown, 0).is_object()) return {ColumnType::Kind::Json};
  return {stored.complex_name == "quantilesDoublesSketch" ? ColumnType::Kind::Long : ColumnType::Kind::Double};
}

const VirtualColumn* QueryPlan::find_virtual(std::string_view name) const {
  const auto found = std::ranges::find(virtual_columns, name, &VirtualColumn::name);
  return found == virtual_columns.end() ? nullptr : &*found;
}

std::optional<ColumnType> QueryPlan::type_of(const std::string& column, const TypeLookup& stored) const {
  std::vector<std::pair<std::string, std::optional<ColumnType>>> known;
  const TypeLookup lookup = [&](const std::string& name) {
    const VirtualColumn* computed = find_virtual(name);
    if (computed == nullptr) return stored(name);
    for (const auto& [known_name, type] : known) {
      if (known_name == name) return type;
    }
    const auto* expression = std::get_if<ExpressionPtr>(&computed->source);
    const auto inferred = expression != nullptr ? (*expression)->output_type(lookup) : std::nullopt;
    return known.emplace_back(name, inferred ? inferred : computed->type).second;
  };
  return lookup(column);
}

}  // namespace ovate
