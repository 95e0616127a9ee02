#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "column/column.h"

namespace ovate {

struct StagedColumn;

enum class CellKind : std::uint8_t { Null, Long, Double, Id, Text };

/// Some rows of one staged column, in the few forms that rollup, spilling and sorting have to know.
struct Cells {
  CellKind kind = CellKind::Null;
  std::size_t rows = 0;
  /// Long, and Double as ordered_bits. `nulls` is as in a NumberColumn.
  Buffer<std::int64_t> words;
  Buffer<std::uint8_t> nulls;
  /// Id: in the column's dictionary.
  Buffer<std::uint32_t> ids;
  /// Text: strings, tagged texts or a metric's bytes. They are padded if they lie in `arena` or a run.
  Buffer<std::string_view> texts;
  Arena arena;

  bool holds_words() const { return kind == CellKind::Long || kind == CellKind::Double; }
  bool is_null_word(std::size_t row) const { return !nulls.empty() && nulls[row] != 0; }
  std::size_t bytes() const;

  /// Leaves no rows, but keeps the buffers.
  void clear();
  /// Makes room for this many rows of the present kind.
  void reserve(std::size_t count);
  /// Adds nulls until there are `count` rows.
  void pad_to(std::size_t count);
  /// Changes the form so that cells of `other` kind can be added, if need be to Text, which holds anything.
  void widen_for(CellKind other, StagedColumn& column);
  /// Adds rows of `other`, which may change its form: those in `selected`, or all.
  void append(Cells& other, StagedColumn& column, const Buffer<std::uint32_t>* selected = nullptr);
  /// Spells out lists of ids, so that the texts mean the same in any process.
  void spell_lists(const StagedColumn& column);
  /// Copies the texts from `first_row` on into the arena.
  void own_texts(std::size_t first_row);

  /// Adds each row's value to its hash. `salt` tells columns apart. A null adds nothing, so a column may as well be
  /// absent.
  void hash_into(std::span<std::uint64_t> hashes, std::uint64_t salt) const;
  /// Sets differs[r] where row r is not equal to row other_rows[r] of `other`, which is of the same kind.
  void compare(const Cells& other, std::span<const std::uint32_t> other_rows, std::span<std::uint8_t> differs) const;
};

/// A column of numbers, of nulls, or of a metric's bytes.
Cells cells_of(const Column& column);

}  // namespace ovate
