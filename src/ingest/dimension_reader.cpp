#include "ingest/dimension_reader.h"

#include "column/sort.h"
#include "ingest/tagged_text.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

/// A column whose row r is the text that `write(r, out)` appends, or null where it returns false.
template <class Write>
ColumnPtr texts_of_rows(std::size_t rows, StagedColumn& column, const Write& write) {
  auto table =
      std::make_shared<StringTable>(StringTable{.entries = Buffer<std::string_view>(rows, {}), .padded = true});
  std::string text;
  bool any_tagged = false;
  for (std::size_t row = 0; row < rows; ++row) {
    text.clear();
    if (write(row, text)) table->entries[row] = table->arena.copy(text);
    any_tagged |= is_tagged(text);
  }
  if (any_tagged) column.has_tagged_texts = true;
  return share(StringColumn::of_entries(std::move(table)));
}

/// For a closed dictionary. A list of one is that one.
ColumnPtr lists_as_texts(const StringColumn& lists, StagedColumn& column) {
  std::vector<std::string_view> items;
  return texts_of_rows(lists.rows(), column, [&](std::size_t row, std::string& out) {
    items.clear();
    for (const std::uint32_t id : lists.ids_of(row)) items.push_back(lists.table->entries[id]);
    if (items.size() != 1) append_list_as_text(out, items);
    if (items.size() == 1) out += items[0];
    return items.size() != 1 || !is_null(items[0]);
  });
}

ColumnPtr values_as_texts(const Column& field, StagedColumn& column) {
  const auto* mixed = std::get_if<ValueColumn>(&field);
  return texts_of_rows(row_count(field), column, [&](std::size_t row, std::string& out) {
    const Value made = mixed != nullptr ? Value() : value_at(field, row);
    const Value& value = mixed != nullptr ? mixed->values[row] : made;
    if (value.is_bool()) append_as_text(out, std::int64_t{value.as_bool()});
    if (!value.is_bool() && !value.is_null()) append_as_text(out, value);
    return !value.is_null();
  });
}

ColumnPtr to_scalars(const ColumnPtr& field, Kind kind, std::string_view name, ConversionReport& report) {
  if (kind == Kind::Long) return to_numbers<std::int64_t>(field, name, NumberUse::Dimension, report);
  if (kind == Kind::Float) return to_numbers<float>(field, name, NumberUse::Dimension, report);
  if (kind == Kind::Double) return to_numbers<double>(field, name, NumberUse::Dimension, report);
  return to_strings(field);
}

/// Every row as an array of one type. A scalar becomes an array of one.
ColumnPtr to_arrays(const Column& field, Kind array_kind, std::string_view name, ConversionReport& report) {
  ValueColumn arrays{std::vector<Value>(row_count(field))};
  std::vector<Value> items;
  std::vector<std::uint32_t> row_of_item;
  for (std::uint32_t row = 0; row < arrays.values.size(); ++row) {
    Value value = value_at(field, row);
    if (value.is_null()) continue;
    if (!value.is_array()) value = Value::array({value});
    arrays.values[row] = Value::array();
    for (Value& item : value.as_array()) items.push_back(std::move(item));
    row_of_item.resize(items.size(), row);
  }
  const Kind kind = array_kind == Kind::LongArray     ? Kind::Long
                    : array_kind == Kind::DoubleArray ? Kind::Double
                                                      : Kind::String;
  const std::size_t reported_before = report.bad_values.size();
  const ColumnPtr cast = to_scalars(share(column_of(std::move(items))), kind, name, report);
  for (BadValue& bad : std::span(report.bad_values).subspan(reported_before)) bad.row = row_of_item[bad.row];
  for (std::size_t i = 0; i < row_of_item.size(); ++i) arrays.values[row_of_item[i]].push_back(value_at(*cast, i));
  return share(std::move(arrays));
}

/// An automatic string column holds one value a row, so a longer list is a bad value.
ColumnPtr without_lists(const ColumnPtr& field, std::string_view name, ConversionReport& report) {
  const auto* strings = std::get_if<StringColumn>(field.get());
  if (strings == nullptr || !strings->is_multi_value()) return field;
  std::vector<Value> values(strings->rows());
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    values[row] = value_at(*field, row);
    if (!values[row].is_array()) continue;
    report.bad_values.push_back({row, std::string(name), std::exchange(values[row], {}), "is a list, not one string"});
  }
  return share(column_of(std::move(values)));
}

ColumnPtr cast_as_declared(const ColumnPtr& field, const DimensionSpec& spec, ConversionReport& report) {
  if (!spec.type || spec.type->kind >= Kind::Json || std::holds_alternative<NullColumn>(*field)) return field;
  if (spec.type->is_array()) return to_arrays(*field, spec.type->kind, spec.name, report);
  const ColumnPtr cast = to_scalars(field, spec.type->kind, spec.name, report);
  return spec.automatic ? without_lists(cast, spec.name, report) : cast;
}

}  // namespace

Cells& DimensionReader::read(const ColumnPtr& field, ConversionReport& report) {
  const ColumnPtr cast = cast_as_declared(field, column_.spec, report);
  const auto* strings = std::get_if<StringColumn>(cast.get());
  if (strings != nullptr && !strings->is_multi_value()) {
    read_strings(cast);
  } else if (strings != nullptr && !column_.spec.automatic) {
    read_lists(*strings);
  } else if (strings != nullptr || std::holds_alternative<ValueColumn>(*cast)) {
    read_strings(values_as_texts(*cast, column_));
  } else {
    cells_ = cells_of(*cast);
  }
  return cells_;
}

bool DimensionReader::intern(const StringColumn& strings, Buffer<std::uint32_t>& ids) {
  ids.resize(strings.ids.size());
  return dictionary_ids_.map(strings, ids.data(), [&](std::span<const std::string_view> texts, std::uint32_t* found) {
    return column_.dictionary.intern(texts, strings.table->padded, ids.size(), found);
  });
}

void DimensionReader::read_lists(const StringColumn& lists) {
  if (!intern(lists, item_ids_)) return read_strings(lists_as_texts(lists, column_));
  column_.has_tagged_texts = column_.has_id_lists = true;
  cells_.clear();
  cells_.kind = CellKind::Text;
  cells_.rows = lists.rows();
  const bool are_small = item_ids_.empty() || least_and_greatest(item_ids_).second <= 0xFFFF;
  id_lists_.resize(id_list_bytes(item_ids_.size(), are_small) + cells_.rows * id_list_bytes(0, are_small));
  char* next = id_lists_.data();
  for (std::size_t row = 0; row < cells_.rows; ++row) {
    const auto ids = std::span(item_ids_).subspan(lists.offsets[row], lists.offsets[row + 1] - lists.offsets[row]);
    const char* const start = std::exchange(next, write_id_list(next, ids, are_small));
    cells_.texts.push_back(ids.size() == 1 && ids[0] == 0 ? std::string_view() : std::string_view(start, next));
  }
}

void DimensionReader::read_strings(ColumnPtr field) {
  const auto& strings = std::get<StringColumn>(*field);
  cells_.clear();
  cells_.rows = strings.rows();
  if (intern(strings, cells_.ids)) {
    cells_.kind = CellKind::Id;
    return;
  }
  cells_.kind = CellKind::Text;
  cells_.ids.clear();
  std::ranges::transform(strings.ids, cells_.texts.extend(cells_.rows),
                         [&](std::uint32_t id) { return strings.table->entries[id]; });
  strings_ = std::move(field);
}

}  // namespace ovate
