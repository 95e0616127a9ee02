#include "ingest/cells.h"

#include "base/error.h"
#include "column/sort.h"
#include "ingest/hashing.h"
#include "ingest/staged_columns.h"
#include "ingest/tagged_text.h"

namespace ovate {
namespace {

template <class T>
void append_rows(Buffer<T>& to, const Buffer<T>& from, const Buffer<std::uint32_t>* selected) {
  if (selected == nullptr || from.empty()) return to.append(from);
  std::ranges::transform(*selected, to.extend(selected->size()), [&](std::uint32_t row) { return from[row]; });
}

void convert_to_texts(Cells& cells, StagedColumn& column) {
  cells.texts.resize(cells.rows, {});
  if (cells.kind == CellKind::Id) {
    column.dictionary.look_up(cells.ids, cells.texts.data());
  } else {
    column.has_tagged_texts = true;
    std::string text;
    for (std::size_t row = 0; row < cells.rows; ++row) {
      if (cells.is_null_word(row)) continue;
      const std::int64_t word = cells.words[row];
      text.clear();
      append_as_text(text, cells.kind == CellKind::Long ? Value(word) : Value(from_ordered_bits(word)));
      cells.texts[row] = cells.arena.copy(text);
    }
  }
  cells.kind = CellKind::Text;
  cells.words.clear();
  cells.nulls.clear();
  cells.ids.clear();
}

}  // namespace

std::size_t Cells::bytes() const {
  return std::span(words).size_bytes() + nulls.size() + std::span(ids).size_bytes() + std::span(texts).size_bytes() +
         arena.allocated_bytes();
}

void Cells::clear() {
  kind = CellKind::Null;
  rows = 0;
  words.clear();
  nulls.clear();
  ids.clear();
  texts.clear();
  arena = {};
}

void Cells::reserve(std::size_t count) {
  if (holds_words()) words.reserve(count);
  if (kind == CellKind::Id) ids.reserve(count);
  if (kind == CellKind::Text) texts.reserve(count);
}

void Cells::pad_to(std::size_t count) {
  if (count <= rows) return;
  if (holds_words()) {
    nulls.resize(rows, 0);
    nulls.resize(count, 1);
    words.resize(count, 0);
  }
  if (kind == CellKind::Id) ids.resize(count, 0);
  if (kind == CellKind::Text) texts.resize(count, {});
  rows = count;
}

void Cells::widen_for(CellKind other, StagedColumn& column) {
  if (kind == other || other == CellKind::Null || kind == CellKind::Text) return;
  if (kind != CellKind::Null) return convert_to_texts(*this, column);
  kind = other;
  pad_to(std::exchange(rows, 0));
}

void Cells::append(Cells& other, StagedColumn& column, const Buffer<std::uint32_t>* selected) {
  widen_for(other.kind, column);
  other.widen_for(kind, column);
  if (!other.nulls.empty()) nulls.resize(rows, 0);
  append_rows(words, other.words, selected);
  append_rows(nulls, other.nulls, selected);
  append_rows(ids, other.ids, selected);
  append_rows(texts, other.texts, selected);
  rows += selected != nullptr ? selected->size() : other.rows;
  if (!nulls.empty()) nulls.resize(rows, 0);
}

void Cells::spell_lists(const StagedColumn& column) {
  if (!column.has_id_lists) return;
  Buffer<std::uint32_t> list;
  std::vector<std::string_view> items;
  std::string spelled;
  for (std::string_view& text : texts) {
    if (!is_id_list(text)) continue;
    list.clear();
    spelled.clear();
    append_ids_of_list(list, text);
    items.resize(list.size());
    column.dictionary.look_up(list, items.data());
    append_list_as_text(spelled, items);
    text = items.size() == 1 ? items[0] : arena.copy(spelled);
  }
}

void Cells::own_texts(std::size_t first_row) {
  for (std::size_t row = first_row; row < texts.size(); ++row) {
    if (!is_null(texts[row])) texts[row] = arena.copy(texts[row]);
  }
}

void Cells::hash_into(std::span<std::uint64_t> hashes, std::uint64_t salt) const {
  for (std::size_t row = 0; row < ids.size(); ++row) hashes[row] += ids[row] == 0 ? 0 : mix(ids[row], salt);
  for (std::size_t row = 0; row < words.size(); ++row) hashes[row] += is_null_word(row) ? 0 : mix(words[row], salt);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (!is_null(texts[row])) hashes[row] += mix(hash_text(texts[row]), salt);
  }
}

void Cells::compare(const Cells& other, std::span<const std::uint32_t> other_rows,
                    std::span<std::uint8_t> differs) const {
  OVATE_CHECK(kind == other.kind);
  const auto compare_values = [other_rows, differs](const auto& ours, const auto& theirs) {
    const auto* left = ours.data();
    const auto* right = theirs.data();
    for (std::size_t row = 0, end = ours.size(); row < end; ++row) differs[row] |= left[row] != right[other_rows[row]];
  };
  compare_values(ids, other.ids);
  compare_values(words, other.words);
  compare_values(texts, other.texts);
  if (!nulls.empty() || !other.nulls.empty()) {
    for (std::size_t row = 0; row < rows; ++row)
      differs[row] |= is_null_word(row) != other.is_null_word(other_rows[row]);
  }
  for (std::size_t row = 0; row < texts.size(); ++row) {
    differs[row] |= is_null(texts[row]) != is_null(other.texts[other_rows[row]]);
  }
}

Cells cells_of(const Column& column) {
  Cells cells{.rows = row_count(column)};
  std::visit(
      Overloaded{[](const NullColumn&) {}, [](const StringColumn&) { OVATE_CHECK(false); },
                 [&](const ValueColumn& sketches) {
                   cells.kind = CellKind::Text;
                   for (const Value& bytes : sketches.values) {
                     cells.texts.push_back(bytes.is_null() ? std::string_view() : cells.arena.copy(bytes.as_string()));
                   }
                 },
                 [&]<class T>(const NumberColumn<T>& numbers) {
                   cells.nulls = numbers.nulls;
                   cells.words.resize(cells.rows);
                   if constexpr (std::is_floating_point_v<T>) {
                     cells.kind = CellKind::Double;
                     std::ranges::transform(numbers.values, cells.words.begin(), ordered_bits);
                   } else {
                     cells.kind = CellKind::Long;
                     std::ranges::copy(numbers.values, cells.words.begin());
                   }
                 }},
      column);
  return cells;
}

}  // namespace ovate
