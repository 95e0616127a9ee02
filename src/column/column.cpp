#include "column/column.h"

#include "column/gather.h"

namespace ovate {
namespace {

Value string_value(std::string_view text) { return is_null(text) ? Value() : Value(text); }

Value strings_at(const StringColumn& column, std::size_t row) {
  const auto ids = column.ids_of(row);
  if (ids.size() <= 1) return ids.empty() ? Value() : string_value(column.table->entries[ids[0]]);
  Value::Array items;
  items.reserve(ids.size());
  for (const std::uint32_t id : ids) items.push_back(string_value(column.table->entries[id]));
  return items;
}

StringColumn take_strings(const StringColumn& column, std::span<const std::uint32_t> rows) {
  if (!column.is_multi_value()) return {column.table, gather(column.ids, rows)};
  StringColumn taken{.table = column.table, .offsets = {0}};
  std::size_t items = 0;
  for (const std::uint32_t row : rows) items += column.ids_of(row).size();
  taken.ids.reserve(items);
  for (const std::uint32_t row : rows) {
    taken.ids.append(column.ids_of(row));
    taken.offsets.push_back(static_cast<std::uint32_t>(taken.ids.size()));
  }
  return taken;
}

template <class T, class Read>
NumberColumn<T> numbers_of(const std::vector<Value>& values, Read read) {
  NumberColumn<T> column{Buffer<T>(values.size())};
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row].is_null()) {
      column.set_null(row);
    } else {
      column.values[row] = (values[row].*read)();
    }
  }
  return column;
}

StringColumn strings_of(const std::vector<Value>& values) {
  auto table = std::make_shared<StringTable>();
  table->padded = true;
  table->entries.reserve(values.size());
  for (const Value& value : values) {
    table->entries.push_back(value.is_null() ? std::string_view() : table->arena.copy(value.as_string()));
  }
  return StringColumn::of_entries(std::move(table));
}

}  // namespace

StringColumn StringColumn::of_entries(std::shared_ptr<const StringTable> table) {
  Buffer<std::uint32_t> ids = row_numbers(table->entries.size());
  return {std::move(table), std::move(ids)};
}

ColumnPtr share(Column column) { return std::make_shared<const Column>(std::move(column)); }

std::size_t row_count(const Column& column) {
  return std::visit(Overloaded{[](const NullColumn& nulls) { return nulls.rows; },
                               [](const StringColumn& strings) { return strings.rows(); },
                               [](const auto& other) { return other.values.size(); }},
                    column);
}

Value value_at(const Column& column, std::size_t row) {
  return std::visit(
      Overloaded{[](const NullColumn&) { return Value(); },
                 [&](const BoolColumn& flags) { return flags.is_null(row) ? Value() : Value(flags.values[row] != 0); },
                 [&](const StringColumn& strings) { return strings_at(strings, row); },
                 [&](const ValueColumn& mixed) { return mixed.values[row]; },
                 [&](const auto& numbers) { return numbers.is_null(row) ? Value() : Value(numbers.values[row]); }},
      column);
}

Column take(const Column& column, std::span<const std::uint32_t> rows) {
  return std::visit(Overloaded{[&](const NullColumn&) -> Column { return NullColumn{rows.size()}; },
                               [&](const StringColumn& strings) -> Column { return take_strings(strings, rows); },
                               [&](const ValueColumn& mixed) -> Column {
                                 ValueColumn taken;
                                 taken.values.reserve(rows.size());
                                 for (const std::uint32_t row : rows) taken.values.push_back(mixed.values[row]);
                                 return taken;
                               },
                               [&]<class T>(const NumberColumn<T>& numbers) -> Column {
                                 return NumberColumn<T>{gather(numbers.values, rows), gather(numbers.nulls, rows),
                                                        numbers.is_time};
                               }},
                    column);
}

Column column_of(std::vector<Value> values) {
  auto kind = Value::Kind::Null;
  for (const Value& value : values) {
    if (value.is_null() || value.kind() == kind) continue;
    if (kind != Value::Kind::Null) return ValueColumn{std::move(values)};
    kind = value.kind();
  }
  switch (kind) {
    case Value::Kind::Null:
      return NullColumn{values.size()};
    case Value::Kind::Bool:
      return numbers_of<std::uint8_t>(values, &Value::as_bool);
    case Value::Kind::Long:
      return numbers_of<std::int64_t>(values, &Value::as_long);
    case Value::Kind::Double:
      return numbers_of<double>(values, &Value::as_double);
    case Value::Kind::String:
      return strings_of(values);
    default:
      return ValueColumn{std::move(values)};
  }
}

std::vector<Value> values_of(const Column& column) {
  std::vector<Value> values(row_count(column));
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = value_at(column, row);
  return values;
}

std::vector<Value> values_of(Column&& column) {
  auto* mixed = std::get_if<ValueColumn>(&column);
  return mixed != nullptr ? std::move(mixed->values) : values_of(column);
}

}  // namespace ovate
