#include "segment/columns/column_format.h"

#include <limits>

#include "base/json.h"

namespace ovate::encoding {

void ColumnOutput::write(std::string_view value_type, Value format, ByteWriter body, bool multi_value) const {
  ByteWriter part;
  part.sized(to_json(Value::object(
      {{"valueType", value_type}, {"hasMultipleValues", multi_value}, {"parts", Value::array({std::move(format)})}})));
  part.adopt(std::move(body));
  smoosh.add(schema.name, part);
}

Value ColumnOutput::format(std::string_view type) const {
  return Value::object(
      {{"type", type}, {"byteOrder", "LITTLE_ENDIAN"}, {"bitmapSerdeFactory", bitmap_json(spec.bitmap)}});
}

Column ColumnDecoder::read_path(const NestedPath& path, std::size_t begin, std::size_t end) const {
  if (path.empty()) return read(begin, end);
  const auto* position = std::get_if<std::int64_t>(&path.front());
  if (path.size() == 1 && position != nullptr && info.type.is_array()) return items_at(read(begin, end), *position);
  return NullColumn{end - begin};
}

void ColumnDecoder::add_rows_of(std::uint32_t, RowSet&) const { fail("it has no index of strings"); }

void ColumnDecoder::add_null_rows(RowSet& found) const {
  for (std::size_t begin = 0; begin < rows; begin += kAlignedRows) {
    const Column column = read(begin, std::min(rows, begin + kAlignedRows));
    const auto* strings = std::get_if<StringColumn>(&column);
    const auto holds_null = [&](std::size_t row) {
      if (strings == nullptr) return value_at(column, row).is_null();
      const auto ids = strings->ids_of(row);
      return ids.empty() ||
             std::ranges::any_of(ids, [&](std::uint32_t id) { return is_null(strings->table->entries[id]); });
    };
    for (std::size_t row = 0, count = row_count(column); row < count; ++row)
      if (holds_null(row)) found.add(begin + row);
  }
}

void ColumnDecoder::set_rows(const ColumnInput& input, std::size_t stored_rows) {
  require(stored_rows == input.rows.value_or(stored_rows), "the number of rows differs from that of __time");
  require(stored_rows <= std::numeric_limits<std::int32_t>::max(), "the number of rows is impossible");
  rows = stored_rows;
}

Buffer<std::uint8_t> NullRows::flags(std::size_t rows, std::size_t begin, std::size_t end) const {
  if (!any()) return {};
  const RowSet& nulls = decoded_.get([&] {
    RowSet decoded(rows);
    add_to(decoded);
    return decoded;
  });
  const Buffer<std::uint32_t> listed = nulls.list(begin, end);
  Buffer<std::uint8_t> flags(listed.empty() ? 0 : end - begin, 0);
  for (const std::uint32_t row : listed) flags[row] = 1;
  return flags;
}

void verify_bitmaps(const Indexed& bitmaps, std::size_t cardinality, BitmapKind kind, std::size_t rows) {
  require(bitmaps.size() == cardinality, "the index does not fit the dictionary");
  RowSet all(rows);
  for (std::size_t id = 0; id < bitmaps.size(); ++id) read_bitmap(bitmaps[id], kind, all);
}

Column items_at(const Column& arrays, std::int64_t position) {
  std::vector<Value> items(row_count(arrays));
  if (const auto* column = std::get_if<ValueColumn>(&arrays)) {
    for (std::size_t row = 0; row < items.size(); ++row) {
      if (!column->values[row].is_array()) continue;
      const Value::Array& array = column->values[row].as_array();
      const std::int64_t index = position < 0 ? std::ssize(array) + position : position;
      if (index >= 0 && index < std::ssize(array)) items[row] = array[index];
    }
  }
  return column_of(std::move(items));
}

}  // namespace ovate::encoding
