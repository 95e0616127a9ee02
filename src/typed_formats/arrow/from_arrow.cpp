#include "typed_formats/arrow/from_arrow.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/float16.h>

#include <array>
#include <numeric>

#include "typed_formats/arrow/arrow_status.h"

namespace ovate {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using arrow::Type;

Column read_array(const ArrayPtr& array, ValueOptions options);

std::size_t rows_of(const arrow::Array& array) { return static_cast<std::size_t>(array.length()); }

Buffer<std::uint8_t> nulls_of(const arrow::Array& array) {
  if (array.null_count() == 0) return {};
  Buffer<std::uint8_t> nulls(rows_of(array));
  const std::uint8_t* valid = array.null_bitmap_data();
  for (std::size_t row = 0, bit = array.offset(); row < nulls.size(); ++row, ++bit) {
    nulls[row] = ~valid[bit / 8] >> (bit % 8) & 1;
  }
  return nulls;
}

template <class T, class Stored = T>
NumberColumn<T> numbers(const arrow::Array& array) {
  NumberColumn<T> column{Buffer<T>(rows_of(array)), nulls_of(array)};
  std::copy_n(array.data()->GetValues<Stored>(1), column.values.size(), column.values.data());
  for (std::size_t row = 0; row < column.nulls.size(); ++row) {
    column.values[row] = column.nulls[row] != 0 ? 0 : column.values[row];
  }
  return column;
}

/// For any integer type. An unsigned 64-bit number keeps its bits.
LongColumn integers(const arrow::Array& array, const arrow::DataType& type) {
  const bool is_unsigned = arrow::is_unsigned_integer(type.id());
  switch (type.byte_width()) {
    case 1:
      return is_unsigned ? numbers<std::int64_t, std::uint8_t>(array) : numbers<std::int64_t, std::int8_t>(array);
    case 2:
      return is_unsigned ? numbers<std::int64_t, std::uint16_t>(array) : numbers<std::int64_t, std::int16_t>(array);
    case 4:
      return is_unsigned ? numbers<std::int64_t, std::uint32_t>(array) : numbers<std::int64_t, std::int32_t>(array);
    default:
      return numbers<std::int64_t>(array);
  }
}

LongColumn integers(const arrow::Array& array) { return integers(array, *array.type()); }

/// A column of `value(row)` for the rows that are not null.
Column each_row(const arrow::Array& array, const std::function<Value(std::int64_t)>& value) {
  std::vector<Value> values(rows_of(array));
  for (std::int64_t row = 0; row < array.length(); ++row) {
    if (array.IsValid(row)) values[row] = value(row);
  }
  return column_of(std::move(values));
}

Column unsigned_longs(const arrow::Array& array) {
  LongColumn longs = integers(array);
  if (std::ranges::none_of(longs.values, [](std::int64_t bits) { return bits < 0; })) return longs;
  return each_row(array, [&](std::int64_t row) {
    const std::int64_t bits = longs.values[row];
    return bits < 0 ? Value(std::to_string(static_cast<std::uint64_t>(bits))) : Value(bits);
  });
}

BoolColumn booleans(const arrow::BooleanArray& array) {
  BoolColumn column{Buffer<std::uint8_t>(rows_of(array)), nulls_of(array)};
  for (std::int64_t row = 0; row < array.length(); ++row) column.values[row] = array.Value(row) && !column.is_null(row);
  return column;
}

FloatColumn half_floats(const arrow::Array& array) {
  FloatColumn column = numbers<float, std::uint16_t>(array);
  for (float& bits : column.values) bits = arrow::util::Float16::FromBits(static_cast<std::uint16_t>(bits)).ToFloat();
  return column;
}

TimeUnit unit_of(const arrow::DataType& timestamp) {
  constexpr std::array kUnits{TimeUnit::Second, TimeUnit::Milli, TimeUnit::Micro, TimeUnit::Nano};
  return kUnits.at(static_cast<const arrow::TimestampType&>(timestamp).unit());
}

Column decimals(const arrow::FixedSizeBinaryArray& array, ValueOptions options) {
  const std::size_t width = array.byte_width();
  return decimal_column({reinterpret_cast<const char*>(array.raw_values()), width * rows_of(array)}, width,
                        nulls_of(array), static_cast<const arrow::DecimalType&>(*array.type()).scale(), options);
}

template <class Array>
StringColumn views(const ArrayPtr& array) {
  const auto& texts = static_cast<const Array&>(*array);
  const Buffer<std::uint8_t> nulls = nulls_of(texts);
  auto table = std::make_shared<StringTable>(StringTable{.entries = Buffer<std::string_view>(rows_of(texts))});
  table->owner = array;
  std::string_view* entries = table->entries.data();
  for (std::int64_t row = 0, rows = texts.length(); row < rows; ++row) {
    if (!nulls.empty() && nulls[row] != 0) {
      entries[row] = {};
    } else {
      const std::string_view view = texts.GetView(row);
      entries[row] = is_null(view) ? std::string_view("") : view;
    }
  }
  if constexpr (std::is_same_v<Array, arrow::BinaryArray>) {
    const std::shared_ptr<arrow::Buffer> bytes = texts.value_data();
    table->padded = texts.length() > 0 && bytes && texts.value_offset(texts.length()) + 16L <= bytes->capacity();
  }
  return StringColumn::of_entries(std::move(table));
}

StringColumn checked(StringColumn texts) {
  check_utf8(texts.table->entries);
  return texts;
}

/// The items of a list or map array that its rows refer to, which in a slice are few of all.
template <class Array>
class ListItems {
 public:
  explicit ListItems(const Array& lists) : lists_(lists) {
    for (std::int64_t row = 0; row < lists.length(); ++row) {
      if (lists.IsNull(row) || lists.value_length(row) == 0) continue;
      first_ = std::min<std::int64_t>(first_, lists.value_offset(row));
      end_ = std::max<std::int64_t>(end_, lists.value_offset(row) + lists.value_length(row));
    }
    first_ = std::min(first_, end_);
  }

  ArrayPtr in_use(const ArrayPtr& items) const { return items->Slice(first_, end_ - first_); }
  /// Where a row's items start among those in use.
  std::int64_t start_of(std::int64_t row) const { return lists_.value_offset(row) - first_; }

  std::vector<Value> read(const ArrayPtr& items, ValueOptions options) const {
    return values_of(read_array(in_use(items), options));
  }

  std::span<Value> of_row(std::vector<Value>& items, std::int64_t row) const {
    if (lists_.value_length(row) == 0) return {};
    return std::span(items).subspan(start_of(row), lists_.value_length(row));
  }

 private:
  const Array& lists_;
  std::int64_t first_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t end_ = 0;
};

template <class Array>
Column lists(const arrow::Array& array, ValueOptions options) {
  const auto& typed = static_cast<const Array&>(array);
  const ListItems layout(typed);
  std::vector<Value> items = layout.read(typed.values(), options);
  // The rows of a list view may share items.
  const bool shares_items = arrow::is_list_view(array.type_id());
  return each_row(array, [&](std::int64_t row) {
    const std::span<Value> own = layout.of_row(items, row);
    if (shares_items) return Value::Array(own.begin(), own.end());
    return Value::Array(std::make_move_iterator(own.begin()), std::make_move_iterator(own.end()));
  });
}

Column maps(const arrow::MapArray& array, ValueOptions options) {
  const ListItems<arrow::ListArray> layout(array);
  const auto& pairs = static_cast<const arrow::StructArray&>(*array.values());
  std::vector<Value> keys =
      layout.read(pairs.field(0), {.as_text = true, .binary_as_string = options.binary_as_string});
  std::vector<Value> items = layout.read(pairs.field(1), options.inside());
  return each_row(array,
                  [&](std::int64_t row) { return map_value(layout.of_row(keys, row), layout.of_row(items, row)); });
}

Column structs(const arrow::StructArray& array, ValueOptions options) {
  std::vector<std::vector<Value>> members;
  for (int index = 0; index < array.num_fields(); ++index) {
    members.push_back(values_of(read_array(unwrap(array.GetFlattenedField(index)), options.inside())));
  }
  return each_row(array, [&](std::int64_t row) {
    Value::Object object;
    object.reserve(members.size());
    for (int index = 0; index < array.num_fields(); ++index) {
      object.emplace_back(array.type()->field(index)->name(), std::move(members[index][row]));
    }
    return object;
  });
}

Value one_value(const ArrayPtr& array, std::int64_t row, ValueOptions options) {
  return value_at(read_array(array->Slice(row, 1), options), 0);
}

Column unions(const arrow::UnionArray& array, ValueOptions options) {
  const bool is_dense = array.mode() == arrow::UnionMode::DENSE;
  return each_row(array, [&](std::int64_t row) {
    const std::int64_t at = is_dense ? static_cast<const arrow::DenseUnionArray&>(array).value_offset(row) : row;
    return one_value(array.field(array.child_id(row)), at, options);
  });
}

Column runs(const arrow::RunEndEncodedArray& array, ValueOptions options) {
  const LongColumn ends = integers(*unwrap(array.LogicalRunEnds(arrow::default_memory_pool())));
  Buffer<std::uint32_t> run_of_row;
  for (std::uint32_t run = 0; run < ends.values.size(); ++run) run_of_row.resize(ends.values[run], run);
  return take(read_array(array.LogicalValues(), options), run_of_row);
}

/// As an ISO 8601 period.
Column intervals(const arrow::Array& array) {
  return each_row(array, [&](std::int64_t row) {
    arrow::MonthDayNanoIntervalType::MonthDayNanos span{};
    if (array.type_id() == Type::INTERVAL_MONTHS) {
      span.months = static_cast<const arrow::MonthIntervalArray&>(array).Value(row);
    } else if (array.type_id() == Type::INTERVAL_DAY_TIME) {
      const auto [days, milliseconds] = static_cast<const arrow::DayTimeIntervalArray&>(array).Value(row);
      span = {0, days, milliseconds * std::int64_t{1'000'000}};
    } else {
      span = static_cast<const arrow::MonthDayNanoIntervalArray&>(array).Value(row);
    }
    return text("P{}M{}DT{}S", span.months, span.days, static_cast<double>(span.nanoseconds) / 1e9);
  });
}

Column extension(const arrow::ExtensionArray& array, ValueOptions options) {
  if (array.extension_type()->extension_name() != "arrow.uuid") return read_array(array.storage(), options);
  const auto& bytes = static_cast<const arrow::FixedSizeBinaryArray&>(*array.storage());
  return each_row(bytes, [&](std::int64_t row) { return uuid_text(bytes.GetView(row)); });
}

/// A dictionary's entries and one more that is null.
ColumnPtr entries_with_null(const ArrayPtr& dictionary, ValueOptions options) {
  Column entries = read_array(dictionary, options);
  if (const auto* strings = std::get_if<StringColumn>(&entries)) {
    auto table = std::make_shared<StringTable>(StringTable{.padded = strings->table->padded, .owner = strings->table});
    for (std::size_t row = 0; row < strings->rows(); ++row) table->entries.push_back(strings->text(row));
    table->entries.push_back({});
    return share(StringColumn::of_entries(std::move(table)));
  }
  std::visit(Overloaded{[](NullColumn& nulls) { ++nulls.rows; }, [](StringColumn&) {},
                        [](ValueColumn& mixed) { mixed.values.emplace_back(); },
                        [](auto& numbers) {
                          numbers.values.push_back(0);
                          numbers.set_null(numbers.values.size() - 1);
                        }},
             entries);
  return share(std::move(entries));
}

/// For a string dimension, which needs no value for each list.
template <class Array>
StringColumn multi_values(const arrow::Array& array, ValueOptions options) {
  const auto& typed = static_cast<const Array&>(array);
  const ListItems layout(typed);
  const ColumnPtr items = entries_with_null(layout.in_use(typed.values()), options);
  StringColumn lists{.table = std::get<StringColumn>(*items).table, .offsets = {0}};
  for (std::int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) {
      lists.ids.push_back(lists.table->entries.size() - 1);
    } else {
      std::uint32_t* ids = lists.ids.extend(typed.value_length(row));
      std::iota(ids, lists.ids.end(), static_cast<std::uint32_t>(layout.start_of(row)));
    }
    lists.offsets.push_back(lists.ids.size());
  }
  return lists;
}

Column look_up(const arrow::DictionaryArray& array, const Column& entries) {
  const arrow::DataType& index_type = *array.dict_type()->index_type();
  NumberColumn<std::uint32_t> ids;
  if (index_type.byte_width() == 4) {
    ids = numbers<std::uint32_t>(array);
  } else {
    LongColumn wide = integers(array, index_type);
    std::ranges::copy(wide.values, ids.values.extend(wide.values.size()));
    ids.nulls = std::move(wide.nulls);
  }
  const auto null_id = static_cast<std::uint32_t>(row_count(entries) - 1);
  for (std::size_t row = 0; row < ids.nulls.size(); ++row) ids.values[row] |= ids.nulls[row] * null_id;
  if (const auto* strings = std::get_if<StringColumn>(&entries))
    return StringColumn{strings->table, std::move(ids.values)};
  Column column = take(entries, ids.values);
  if (auto* longs = std::get_if<LongColumn>(&column)) longs->is_time = std::get<LongColumn>(entries).is_time;
  return column;
}

Column read_array(const ArrayPtr& array, ValueOptions options) {
  const arrow::Array& any = *array;
  switch (any.type_id()) {
    case Type::NA:
      return NullColumn{rows_of(any)};
    case Type::BOOL:
      return booleans(static_cast<const arrow::BooleanArray&>(any));
    case Type::UINT8:
    case Type::INT8:
    case Type::UINT16:
    case Type::INT16:
    case Type::UINT32:
    case Type::INT32:
    case Type::INT64:
    case Type::TIME32:
    case Type::TIME64:
    case Type::DURATION:
      return integers(any);
    case Type::UINT64:
      return unsigned_longs(any);
    case Type::HALF_FLOAT:
      return half_floats(any);
    case Type::FLOAT:
      return numbers<float>(any);
    case Type::DOUBLE:
      return numbers<double>(any);
    case Type::DATE32:
      return time_column(integers(any), TimeUnit::Day);
    case Type::DATE64:
      return time_column(integers(any), TimeUnit::Milli);
    case Type::TIMESTAMP:
      return time_column(integers(any), unit_of(*any.type()));
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_DAY_TIME:
    case Type::INTERVAL_MONTH_DAY_NANO:
      return intervals(any);
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256:
      return decimals(static_cast<const arrow::FixedSizeBinaryArray&>(any), options);
    case Type::STRING:
      return checked(views<arrow::BinaryArray>(array));
    case Type::LARGE_STRING:
      return checked(views<arrow::LargeBinaryArray>(array));
    case Type::STRING_VIEW:
      return checked(views<arrow::BinaryViewArray>(array));
    case Type::BINARY:
      return binary_column(views<arrow::BinaryArray>(array), options);
    case Type::LARGE_BINARY:
      return binary_column(views<arrow::LargeBinaryArray>(array), options);
    case Type::BINARY_VIEW:
      return binary_column(views<arrow::BinaryViewArray>(array), options);
    case Type::FIXED_SIZE_BINARY:
      return binary_column(views<arrow::FixedSizeBinaryArray>(array), options);
    case Type::LIST:
      return lists<arrow::ListArray>(any, options);
    case Type::LARGE_LIST:
      return lists<arrow::LargeListArray>(any, options);
    case Type::LIST_VIEW:
      return lists<arrow::ListViewArray>(any, options);
    case Type::LARGE_LIST_VIEW:
      return lists<arrow::LargeListViewArray>(any, options);
    case Type::FIXED_SIZE_LIST:
      return lists<arrow::FixedSizeListArray>(any, options);
    case Type::MAP:
      return maps(static_cast<const arrow::MapArray&>(any), options);
    case Type::STRUCT:
      return structs(static_cast<const arrow::StructArray&>(any), options);
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:
      return unions(static_cast<const arrow::UnionArray&>(any), options);
    case Type::RUN_END_ENCODED:
      return runs(static_cast<const arrow::RunEndEncodedArray&>(any), options);
    case Type::EXTENSION:
      return extension(static_cast<const arrow::ExtensionArray&>(any), options);
    case Type::DICTIONARY:
      return ArrowImporter(options).read(array);
    default:
      fail("the Arrow type {} is not supported", any.type()->ToString());
  }
}

/// The type of the values, whatever encodes them.
const arrow::DataType* plain(const arrow::DataType& type) {
  if (type.id() == Type::DICTIONARY) return plain(*static_cast<const arrow::DictionaryType&>(type).value_type());
  if (type.id() == Type::EXTENSION) return plain(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  return type.id() == Type::RUN_END_ENCODED ? plain(*type.field(1)->type()) : &type;
}

}  // namespace

Column ArrowImporter::read(const ArrayPtr& array) {
  const arrow::DataType& type = *array->type();
  if (options_.as_text && type.num_fields() == 1 && arrow::is_string(plain(*type.field(0)->type())->id())) {
    if (type.id() == Type::LIST) return multi_values<arrow::ListArray>(*array, options_);
    if (type.id() == Type::LARGE_LIST) return multi_values<arrow::LargeListArray>(*array, options_);
  }
  if (type.id() != Type::DICTIONARY) return read_array(array, options_);
  const auto& encoded = static_cast<const arrow::DictionaryArray&>(*array);
  return look_up(encoded, *entries_of(arrow::MakeArray(array->data()->dictionary)));
}

ColumnPtr ArrowImporter::entries_of(const ArrayPtr& dictionary) {
  const std::scoped_lock lock(mutex_);
  if (!dictionary_ || !dictionary_->Equals(*dictionary, arrow::EqualOptions().signed_zeros_equal(false))) {
    entries_ = entries_with_null(dictionary, options_);
  }
  dictionary_ = dictionary;
  return entries_;
}

ColumnType column_type_of(const arrow::DataType& encoded) {
  using Kind = ColumnType::Kind;
  const arrow::DataType& type = *plain(encoded);
  const Type::type id = type.id();
  if (arrow::is_integer(id) || arrow::is_temporal(id) || id == Type::DURATION || id == Type::BOOL) return {Kind::Long};
  if (arrow::is_floating(id)) return {id == Type::DOUBLE ? Kind::Double : Kind::Float};
  if (arrow::is_decimal(id)) return decimal_type(static_cast<const arrow::DecimalType&>(type).scale());
  if (arrow::is_list(id) || arrow::is_list_view(id)) return list_type(column_type_of(*type.field(0)->type()));
  return {arrow::is_nested(id) ? Kind::Json : Kind::String};
}

bool is_time(const arrow::DataType& type) {
  const Type::type id = plain(type)->id();
  return id == Type::TIMESTAMP || id == Type::DATE32 || id == Type::DATE64;
}

}  // namespace ovate
