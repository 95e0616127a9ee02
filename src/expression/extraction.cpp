#include "expression/extraction.h"

#include "column/convert.h"
#include "column/sort.h"
#include "expression/distinct_strings.h"

namespace ovate {
namespace {

/// The distinct values of a column, and for each of its values, their place among those.
struct Inputs {
  std::vector<Value> distinct;
  StringColumn places;
};

Inputs inputs_of(const LongColumn& longs) {
  auto [distinct, ranks] = rank_numbers(std::span<const std::int64_t>(longs.values));
  Inputs inputs{{distinct.begin(), distinct.end()}, {.ids = std::move(ranks)}};
  if (!longs.nulls.empty()) inputs.distinct.emplace_back();
  for (std::size_t row = 0; row < longs.nulls.size(); ++row) {
    if (longs.is_null(row)) inputs.places.ids[row] = static_cast<std::uint32_t>(distinct.size());
  }
  return inputs;
}

Inputs inputs_of(const StringColumn& strings) {
  DistinctStrings distinct = distinct_strings(strings);
  Inputs inputs{.places = {.ids = std::move(distinct.rows), .offsets = strings.offsets}};
  for (const std::uint32_t id : distinct.values.ids) {
    const std::string_view entry = strings.table->entries[id];
    inputs.distinct.push_back(is_null(entry) ? Value() : Value(entry));
  }
  return inputs;
}

}  // namespace

ColumnPtr Extraction::apply(const ColumnPtr& column) const {
  const auto* longs = std::get_if<LongColumn>(column.get());
  Inputs inputs = longs != nullptr ? inputs_of(*longs) : inputs_of(std::get<StringColumn>(*to_strings(column)));
  auto table = std::make_shared<StringTable>();
  table->padded = true;
  for (const Value& input : inputs.distinct) {
    const auto result = function_(input);
    table->entries.push_back(result ? table->arena.copy(*result) : std::string_view());
  }
  inputs.places.table = std::move(table);
  return share(std::move(inputs.places));
}

}  // namespace ovate
