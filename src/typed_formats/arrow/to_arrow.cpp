#include "typed_formats/arrow/to_arrow.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <limits>

#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"
#include "typed_formats/logical_values.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using DataPtr = std::shared_ptr<arrow::ArrayData>;
using TypePtr = std::shared_ptr<arrow::DataType>;

/// Memory of ours that Arrow holds on to.
class LentBuffer : public arrow::Buffer {
 public:
  LentBuffer(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
      : arrow::Buffer(reinterpret_cast<const std::uint8_t*>(bytes.data()), std::ssize(bytes)),
        owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

template <class T>
std::shared_ptr<arrow::Buffer> give(Buffer<T> values) {
  values.reserve(1);
  const auto owner = std::make_shared<const Buffer<T>>(std::move(values));
  return std::make_shared<LentBuffer>(std::as_bytes(std::span(*owner)), owner);
}

/// An array of which only the validity bitmap is filled in.
template <class IsNull>
DataPtr start_array(TypePtr type, std::size_t rows, bool may_have_nulls, const IsNull& is_null) {
  Buffer<std::uint8_t> valid;
  std::size_t valid_rows = may_have_nulls ? 0 : rows;
  for (std::size_t first = 0; may_have_nulls && first < rows; first += 8) {
    unsigned bits = 0;
    for (std::size_t bit = 0, end = std::min<std::size_t>(8, rows - first); bit < end; ++bit) {
      const unsigned is_valid = is_null(first + bit) ? 0 : 1;
      bits |= is_valid << bit;
      valid_rows += is_valid;
    }
    valid.push_back(static_cast<std::uint8_t>(bits));
  }
  return arrow::ArrayData::Make(std::move(type), static_cast<std::int64_t>(rows),
                                {valid_rows == rows ? nullptr : give(std::move(valid))},
                                static_cast<std::int64_t>(rows - valid_rows));
}

template <class T>
DataPtr number_array(const ColumnPtr& field, const TypePtr& type) {
  ConversionReport report;
  const ColumnPtr converted = to_numbers<T>(field, "", NumberUse::Dimension, report);
  for (const BadValue& bad : report.bad_values) fail("the value {} {}", quoted_excerpt(to_json(bad.value)), bad.reason);
  const auto& numbers = std::get<NumberColumn<T>>(*converted);
  DataPtr array = start_array(type, numbers.values.size(), !numbers.nulls.empty(),
                              [nulls = numbers.nulls.data()](std::size_t row) { return nulls[row] != 0; });
  array->buffers.push_back(std::make_shared<LentBuffer>(std::as_bytes(std::span(numbers.values)), converted));
  return array;
}

/// Row r is table.entries[ids[r]].
DataPtr text_array(const StringTable& table, std::span<const std::uint32_t> ids, const TypePtr& type) {
  constexpr std::size_t kShort = 16;
  const std::string_view* entries = table.entries.data();
  Buffer<std::int32_t> offsets(ids.size() + 1);
  Buffer<char> bytes(kShort * (ids.size() + 1));
  std::size_t size = 0;
  bool has_nulls = false;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    // Look-ups in a large table wait for memory, so ask early for an entry, and later for its bytes.
    if (row + 32 < ids.size()) __builtin_prefetch(entries + ids[row + 32]);
    if (row + 16 < ids.size()) __builtin_prefetch(entries[ids[row + 16]].data());
    const std::string_view entry = entries[ids[row]];
    offsets[row] = static_cast<std::int32_t>(size);
    if (size + entry.size() + kShort > bytes.size()) [[unlikely]] {
      if (size + entry.size() > std::numeric_limits<std::int32_t>::max()) fail("one batch holds over 2 GB of text");
      bytes.resize(std::min<std::size_t>(2 * size, std::numeric_limits<std::int32_t>::max() - entry.size()) +
                   entry.size() + kShort);
    }
    if (is_null(entry)) {
      has_nulls = true;
    } else if (table.padded) {
      for (std::size_t at = 0; at < entry.size(); at += kShort)
        std::memcpy(&bytes[size + at], entry.data() + at, kShort);
    } else {
      std::memcpy(&bytes[size], entry.data(), entry.size());
    }
    size += entry.size();
  }
  offsets.back() = static_cast<std::int32_t>(size);
  bytes.resize(size);
  DataPtr array = start_array(type, ids.size(), has_nulls, [&](std::size_t row) { return is_null(entries[ids[row]]); });
  array->buffers.push_back(give(std::move(offsets)));
  array->buffers.push_back(give(std::move(bytes)));
  return array;
}

/// Its dictionary holds just the entries in use.
DataPtr dictionary_array(const StringColumn& strings, const TypePtr& type) {
  constexpr std::int32_t kUnused = -1;
  const Buffer<std::string_view>& entries = strings.table->entries;
  Buffer<std::int32_t> index_of(entries.size(), kUnused);
  Buffer<std::int32_t> indices(strings.ids.size(), 0);
  Buffer<std::uint32_t> used;
  bool has_nulls = false;
  for (std::size_t row = 0; row < indices.size(); ++row) {
    const std::uint32_t id = strings.ids[row];
    if (index_of[id] == kUnused && !is_null(entries[id])) {
      index_of[id] = static_cast<std::int32_t>(used.size());
      used.push_back(id);
    }
    has_nulls |= index_of[id] == kUnused;
    indices[row] = std::max(index_of[id], 0);
  }
  DataPtr array = start_array(type, indices.size(), has_nulls,
                              [&](std::size_t row) { return index_of[strings.ids[row]] == kUnused; });
  array->buffers.push_back(give(std::move(indices)));
  array->dictionary = text_array(*strings.table, used, arrow::utf8());
  return array;
}

DataPtr string_array(const ColumnPtr& field, const TypePtr& type) {
  const ColumnPtr converted = to_strings(field);
  const auto& strings = std::get<StringColumn>(*converted);
  if (!strings.is_multi_value()) {
    return type->id() == arrow::Type::STRING ? text_array(*strings.table, strings.ids, type)
                                             : dictionary_array(strings, type);
  }
  std::vector<Value> values = values_of(strings);
  if (std::ranges::any_of(values, &Value::is_array)) fail("a row has several values, but the column is not a list");
  return string_array(share(column_of(std::move(values))), type);
}

/// Nested values as JSON, or sketches as their bytes.
DataPtr opaque_array(const ColumnPtr& field, const TypePtr& type) {
  const auto* mixed = std::get_if<ValueColumn>(field.get());
  auto table = std::make_shared<StringTable>(StringTable{.padded = true});
  std::string json;
  for (std::size_t row = 0, rows = row_count(*field); row < rows; ++row) {
    const Value made = mixed != nullptr ? Value() : value_at(*field, row);
    const Value& value = mixed != nullptr ? mixed->values[row] : made;
    const bool is_raw = type->id() == arrow::Type::BINARY && value.is_bytes();
    json.clear();
    if (!is_raw) append_json(json, value);
    table->entries.push_back(value.is_null() ? std::string_view()
                                             : table->arena.copy(is_raw ? value.as_string() : json));
  }
  return text_array(*table, StringColumn::of_entries(table).ids, type);
}

DataPtr scalar_array(const ColumnPtr& field, const TypePtr& type) {
  switch (type->id()) {
    case arrow::Type::FLOAT:
      return number_array<float>(field, type);
    case arrow::Type::DOUBLE:
      return number_array<double>(field, type);
    case arrow::Type::STRING:
    case arrow::Type::DICTIONARY:
      return string_array(field, type);
    default:
      return number_array<std::int64_t>(field, type);
  }
}

DataPtr finish_list(const TypePtr& type, Buffer<std::int32_t> offsets, const Buffer<std::uint8_t>& nulls,
                    Column items) {
  DataPtr array = start_array(type, nulls.size(), true, [&](std::size_t row) { return nulls[row] != 0; });
  array->buffers.push_back(give(std::move(offsets)));
  array->child_data = {scalar_array(share(std::move(items)), type->field(0)->type())};
  return array;
}

/// Druid does not tell null, [] and [null] apart in a multi-value column, and all three come out as null.
DataPtr multi_value_array(const StringColumn& strings, const TypePtr& type) {
  Buffer<std::int32_t> offsets{0};
  Buffer<std::uint8_t> nulls(strings.rows());
  StringColumn items{strings.table};
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    const auto ids = strings.ids_of(row);
    nulls[row] = ids.empty() || (ids.size() == 1 && is_null(strings.table->entries[ids[0]]));
    if (nulls[row] == 0) items.ids.append(ids);
    offsets.push_back(static_cast<std::int32_t>(items.ids.size()));
  }
  return finish_list(type, std::move(offsets), nulls, std::move(items));
}

DataPtr list_array(const Column& field, const TypePtr& type) {
  if (const auto* strings = std::get_if<StringColumn>(&field)) return multi_value_array(*strings, type);
  Buffer<std::int32_t> offsets{0};
  Buffer<std::uint8_t> nulls;
  std::vector<Value> items;
  for (Value& value : values_of(field)) {
    nulls.push_back(value.is_null());
    if (value.is_array()) {
      std::ranges::move(value.as_array(), std::back_inserter(items));
    } else if (!value.is_null()) {
      items.push_back(std::move(value));
    }
    offsets.push_back(static_cast<std::int32_t>(items.size()));
  }
  return finish_list(type, std::move(offsets), nulls, column_of(std::move(items)));
}

TypePtr arrow_type(const OutputField& field) {
  switch (field.type.kind) {
    case Kind::Long:
      return field.is_time ? arrow::timestamp(arrow::TimeUnit::MILLI, "UTC") : arrow::int64();
    case Kind::Float:
      return arrow::float32();
    case Kind::Double:
      return arrow::float64();
    case Kind::String:
      if (field.is_multi_value) return arrow::list(arrow::utf8());
      return field.as_dictionary ? arrow::dictionary(arrow::int32(), arrow::utf8()) : arrow::utf8();
    case Kind::LongArray:
      return arrow::list(arrow::int64());
    case Kind::DoubleArray:
      return arrow::list(arrow::float64());
    case Kind::StringArray:
      return arrow::list(arrow::utf8());
    case Kind::Json:
      return arrow::utf8();
    case Kind::Complex:
      break;
  }
  return arrow::binary();
}

DataPtr to_array(const ColumnPtr& column, const OutputField& field, const TypePtr& type) {
  try {
    if (field.type.kind >= Kind::Json) return opaque_array(column, type);
    return type->id() == arrow::Type::LIST ? list_array(*column, type) : scalar_array(column, type);
  } catch (const Error& error) {
    fail("cannot give the column {} as {}: {}", quoted_excerpt(field.name), field.type.signature(), error.what());
  }
}

}  // namespace

std::shared_ptr<arrow::Schema> to_arrow_schema(std::span<const OutputField> fields) {
  arrow::FieldVector typed;
  for (const OutputField& field : fields) typed.push_back(arrow::field(field.name, arrow_type(field)));
  return arrow::schema(std::move(typed));
}

std::shared_ptr<arrow::RecordBatch> to_record_batch(const Batch& batch, std::span<const OutputField> fields) {
  const std::shared_ptr<arrow::Schema> schema = to_arrow_schema(fields);
  arrow::ArrayDataVector arrays;
  for (const OutputField& field : fields) {
    arrays.push_back(to_array(batch[field.name], field, schema->fields()[arrays.size()]->type()));
  }
  return arrow::RecordBatch::Make(schema, static_cast<std::int64_t>(batch.rows), std::move(arrays));
}

}  // namespace ovate
