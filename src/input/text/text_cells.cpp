#include "input/text/text_cells.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include "base/strings.h"

namespace ovate {
namespace {

StringColumn split_lists(std::shared_ptr<StringTable> table, std::string_view delimiter) {
  StringColumn column{.offsets = {0}};
  Buffer<std::string_view> items;
  for (std::string_view cell : table->entries) {
    for (std::size_t end = 0; (end = cell.find(delimiter)) != std::string_view::npos;) {
      items.push_back(cell.substr(0, end));
      cell.remove_prefix(end + delimiter.size());
    }
    items.push_back(cell);
    column.offsets.push_back(items.size());
  }
  const bool has_lists = items.size() > table->entries.size();
  table->entries = std::move(items);
  StringColumn split = StringColumn::of_entries(std::move(table));
  if (has_lists) split.offsets = std::move(column.offsets);
  return split;
}

/// A number with a leading zero, such as 007, is an identifier and stays text.
Value number_or_text(std::string_view cell) {
  if (is_null(cell)) return {};
  const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
  if (digits.empty() || !(is_digit(digits[0]) || digits[0] == '.')) return cell;
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) return cell;
  const char* end = cell.data() + cell.size();
  const auto parse = [&](auto number) {
    const auto result = fast_float::from_chars(cell.data(), end, number);
    return result.ec == std::errc() && result.ptr == end ? Value(number) : Value(cell);
  };
  return std::ranges::all_of(digits, is_digit) ? parse(std::int64_t{}) : parse(double{});
}

Column with_numbers_parsed(const StringColumn& strings) {
  std::vector<Value> values(strings.rows());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const auto ids = strings.ids_of(row);
    for (const std::uint32_t id : ids) {
      Value value = number_or_text(strings.table->entries[id]);
      ids.size() == 1 ? void(values[row] = std::move(value)) : values[row].push_back(std::move(value));
    }
  }
  return column_of(std::move(values));
}

}  // namespace

ColumnPtr column_of_cells(std::shared_ptr<StringTable> cells, bool may_hold_lists, const InputFormat& format,
                          Job& job) {
  StringColumn strings = may_hold_lists && !format.list_delimiter.empty()
                             ? split_lists(std::move(cells), format.list_delimiter)
                             : StringColumn::of_entries(std::move(cells));
  if (!format.try_parse_numbers) return share(std::move(strings));
  Column parsed = with_numbers_parsed(strings);
  if (!std::holds_alternative<StringColumn>(parsed) && !std::holds_alternative<NullColumn>(parsed)) {
    job.note_correction("read numbers as tryParseNumbers asks, where Druid 33 stores their text");
  }
  return share(std::move(parsed));
}

}  // namespace ovate
