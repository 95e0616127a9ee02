#include "ingest/loaded_column.h"

#include <cmath>

#include "column/gather.h"
#include "column/sort.h"
#include "ingest/staged_lists.h"
#include "ingest/tagged_text.h"

namespace ovate {
namespace {

StringColumn as_sorted_strings(Cells cells, const SharedDictionary& dictionary) {
  if (cells.kind == CellKind::Id) {
    const std::uint32_t* ranks = dictionary.ranks().data();
    for (std::uint32_t& id : cells.ids) id = ranks[id];
    return {dictionary.sorted_table(), std::move(cells.ids)};
  }
  Ranking<std::string_view> ranking = rank_strings(cells.texts, true);
  return {std::make_shared<StringTable>(StringTable{
              .entries = std::move(ranking.distinct), .sorted = true, .padded = true, .arena = std::move(cells.arena)}),
          std::move(ranking.ranks)};
}

/// Druid's order of automatic values: null, strings, numbers by value, and then the rest.
std::pair<int, std::int64_t> place_among_kinds(std::string_view text) {
  constexpr std::size_t kBytesOfANumber = 10;
  if (!is_tagged(text)) return {0, 0};
  const Value value = text.size() == kBytesOfANumber ? value_of_text(text) : Value();
  return value.is_number() ? std::pair{1, ordered_bits(value.as_double())} : std::pair{2, std::int64_t{0}};
}

template <class T>
NumberColumn<T> take_doubles(const Cells& cells, std::span<const std::uint32_t> rows) {
  NumberColumn<T> numbers{Buffer<T>(rows.size()), gather(cells.nulls, rows)};
  gather_into(numbers.values.data(), cells.words, rows,
              [](std::int64_t word) { return static_cast<T>(from_ordered_bits(word)); });
  return numbers;
}

}  // namespace

LoadedColumn::LoadedColumn(Cells cells, const StagedColumn& column) : column_(column) {
  if (column.aggregator || cells.holds_words() || cells.kind == CellKind::Null) {
    cells_ = std::move(cells);
    return;
  }
  cells_ = {.kind = CellKind::Id, .rows = cells.rows};
  if (cells.kind == CellKind::Text && column.has_tagged_texts && !column.spec.automatic) {
    number_lists(parse_lists(cells.texts, column.dictionary));
    return;
  }
  StringColumn texts = as_sorted_strings(std::move(cells), column.dictionary);
  const bool may_be_mixed = column.has_tagged_texts && column.spec.automatic;
  if (may_be_mixed) texts = with_sorted_table(std::move(texts));
  if (may_be_mixed && std::ranges::any_of(texts.table->entries, is_tagged)) {
    number_mixed_values(texts);
  } else {
    number_strings(std::move(texts));
  }
}

void LoadedColumn::number_strings(StringColumn strings) {
  id_limit_ = strings.table->entries.size();
  table_ = std::move(strings.table);
  cells_.ids = std::move(strings.ids);
}

void LoadedColumn::number_lists(StringColumn lists) {
  if (!lists.is_multi_value()) return number_strings(std::move(lists));
  put_in_declared_order(lists, column_.spec.multi_value_handling);
  cells_.ids = rank_lists(lists);
  id_limit_ = least_and_greatest(cells_.ids).second + 1;
  lists_ = std::move(lists);
}

void LoadedColumn::number_mixed_values(const StringColumn& texts) {
  const Buffer<std::string_view>& entries = texts.table->entries;
  std::vector<std::pair<int, std::int64_t>> places;
  for (const std::string_view text : entries) places.push_back(place_among_kinds(text));
  Buffer<std::uint32_t> order = row_numbers(entries.size());
  std::ranges::stable_sort(order, {}, [&](std::uint32_t entry) { return places[entry]; });
  // 1 and 1.0 are one key, as in Druid. Beyond 2^53, different longs may be the same double.
  const auto is_same_number = [&](std::uint32_t left, std::uint32_t right) {
    const auto [kind, bits] = places[left];
    return kind == 1 && places[left] == places[right] && std::abs(from_ordered_bits(bits)) < 0x1p53;
  };
  Buffer<std::uint32_t> ranks(order.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) {
    ranks[order[i]] = i > 0 && is_same_number(order[i - 1], order[i]) ? ranks[order[i - 1]] : i;
  }
  id_limit_ = entries.size();
  cells_.ids = gather(ranks, texts.ids);
  entry_of_row_ = texts.ids;
  table_ = texts.table;
  is_mixed_ = true;
}

Column LoadedColumn::take(std::span<const std::uint32_t> rows) const {
  std::vector<Value> values;
  switch (cells_.kind) {
    case CellKind::Null:
      break;
    case CellKind::Long:
      return LongColumn{gather(cells_.words, rows), gather(cells_.nulls, rows)};
    case CellKind::Double:
      if (column_.spec.type == ColumnType{ColumnType::Kind::Float}) return take_doubles<float>(cells_, rows);
      return take_doubles<double>(cells_, rows);
    case CellKind::Id:
      if (!table_) return ovate::take(lists_, rows);
      if (!is_mixed_) return StringColumn{table_, gather(cells_.ids, rows)};
      values.reserve(rows.size());
      for (const std::uint32_t row : rows) values.push_back(value_of_text(table_->entries[entry_of_row_[row]]));
      return column_of(std::move(values));
    case CellKind::Text:
      values.reserve(rows.size());
      for (const std::string_view bytes : gather(cells_.texts, rows)) {
        values.push_back(is_null(bytes) ? Value() : Value::bytes(std::string(bytes)));
      }
      return ValueColumn{std::move(values)};
  }
  return NullColumn{rows.size()};
}

}  // namespace ovate
