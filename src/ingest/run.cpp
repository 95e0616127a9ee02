#include "ingest/run.h"

#include <cstring>
#include <numeric>

#include "column/gather.h"
#include "column/sort.h"
#include "ingest/staged_columns.h"

namespace ovate {
namespace {

/// Calls `work` with a zero of the unsigned type that is `width` bytes wide, unless that is 0.
template <class Work>
void with_width(std::size_t width, const Work& work) {
  if (width == 1) work(std::uint8_t{});
  if (width == 2) work(std::uint16_t{});
  if (width == 4) work(std::uint32_t{});
  if (width == 8) work(std::uint64_t{});
}

std::uint8_t width_for(std::uint64_t range) {
  return range == 0 ? 0 : range <= 0xFF ? 1 : range <= 0xFFFF ? 2 : range <= 0xFFFFFFFF ? 4 : 8;
}

template <class T>
void narrow(const Buffer<T>& numbers, std::int64_t base, std::size_t width, char* __restrict out) {
  with_width(width, [from = numbers.data(), count = numbers.size(), base, out](auto zero) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto offset = static_cast<decltype(zero)>(static_cast<std::uint64_t>(from[i]) - base);
      std::memcpy(out + i * sizeof offset, &offset, sizeof offset);
    }
  });
}

template <class T>
void widen(const char* bytes, std::size_t count, std::int64_t base, std::size_t width, T* __restrict out) {
  if (width == 0) std::fill_n(out, count, static_cast<T>(base));
  with_width(width, [=](auto offset) {
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&offset, bytes + i * sizeof offset, sizeof offset);
      out[i] = static_cast<T>(offset + static_cast<std::uint64_t>(base));
    }
  });
}

}  // namespace

Grouping Grouping::of(const std::vector<Destination>& destinations, const Buffer<std::uint32_t>& choices) {
  std::vector<std::uint32_t> next(destinations.size() + 1);
  for (const std::uint32_t choice : choices) ++next[choice + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Grouping grouping;
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    if (next[i] < next[i + 1]) grouping.parts.push_back({destinations[i], next[i], next[i + 1]});
  }
  if (std::ranges::is_sorted(choices)) return grouping;
  grouping.order.resize(choices.size());
  for (std::uint32_t row = 0; row < choices.size(); ++row) grouping.order[next[choices[row]]++] = row;
  return grouping;
}

Run::Run(Position position, const std::vector<Cells>& columns, Grouping grouping)
    : position_(position), parts_(std::move(grouping.parts)) {
  std::size_t size = 0;
  for (const Cells& cells : columns) columns_.push_back(measure(cells, size));
  Buffer<char> bytes(size);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Cells& cells = columns[index];
    if (columns_[index].kind == CellKind::Null) continue;
    const Buffer<std::uint32_t>& order = grouping.order;
    if (order.empty()) {
      pack(cells, columns_[index], bytes.data());
    } else {
      pack({cells.kind, cells.rows, gather(cells.words, order), gather(cells.nulls, order), gather(cells.ids, order),
            gather(cells.texts, order)},
           columns_[index], bytes.data());
    }
  }
  bytes_ = RunBytes(std::move(bytes));
}

Run::Layout Run::measure(const Cells& cells, std::size_t& size) {
  Layout layout{.present = cells.rows > 0};
  if (cells.rows == 0 || cells.kind == CellKind::Null) return layout;
  std::size_t nulls = std::ranges::count(cells.nulls, 1);
  std::pair<std::int64_t, std::int64_t> range;
  if (cells.holds_words()) range = least_and_greatest(cells.words);
  if (cells.kind == CellKind::Id) range = least_and_greatest(cells.ids);
  for (const std::string_view text : cells.texts) {
    nulls += is_null(text);
    layout.text_bytes += text.size();
    range.second = static_cast<std::int64_t>(layout.text_bytes);
  }
  if (nulls == cells.rows || (cells.kind == CellKind::Id && range.second == 0)) return layout;

  layout.kind = cells.kind;
  layout.has_nulls = nulls > 0;
  layout.base = range.first;
  layout.width = width_for(static_cast<std::uint64_t>(range.second) - static_cast<std::uint64_t>(range.first));
  layout.numbers_at = std::exchange(size, size + (cells.rows + (cells.kind == CellKind::Text)) * layout.width);
  layout.nulls_at = std::exchange(size, size + (layout.has_nulls ? cells.rows : 0));
  layout.texts_at = std::exchange(size, size + layout.text_bytes);
  return layout;
}

void Run::pack(const Cells& cells, const Layout& layout, char* bytes) {
  narrow(cells.words, layout.base, layout.width, bytes + layout.numbers_at);
  narrow(cells.ids, layout.base, layout.width, bytes + layout.numbers_at);
  if (layout.has_nulls) std::ranges::copy(cells.nulls, bytes + layout.nulls_at);
  if (cells.kind != CellKind::Text) return;
  Buffer<std::int64_t> offsets(cells.rows + 1);
  offsets[0] = 0;
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::string_view text = cells.texts[row];
    if (layout.has_nulls) bytes[layout.nulls_at + row] = static_cast<char>(is_null(text));
    offsets[row + 1] = offsets[row] + text.copy(bytes + layout.texts_at + offsets[row], text.size());
  }
  narrow(offsets, 0, layout.width, bytes + layout.numbers_at);
}

void Run::unpack(const Layout& layout, std::size_t begin, std::size_t count, Cells& out) const {
  const bool is_text = layout.kind == CellKind::Text;
  Arena scratch;
  const char* numbers =
      bytes_.read(layout.numbers_at + begin * layout.width, (count + is_text) * layout.width, scratch);
  const char* nulls = layout.has_nulls ? bytes_.read(layout.nulls_at + begin, count, scratch) : nullptr;
  if (layout.kind == CellKind::Id) {
    widen(numbers, count, layout.base, layout.width, out.ids.extend(count));
  } else if (is_text) {
    Buffer<std::int64_t> offsets(count + 1);
    widen(numbers, count + 1, 0, layout.width, offsets.data());
    const char* texts = bytes_.read(layout.texts_at + offsets[0], offsets[count] - offsets[0], out.arena);
    std::string_view* views = out.texts.extend(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view text(texts + (offsets[i] - offsets[0]), offsets[i + 1] - offsets[i]);
      views[i] = nulls != nullptr && nulls[i] != 0 ? std::string_view() : text;
    }
  } else {
    widen(numbers, count, layout.base, layout.width, out.words.extend(count));
    if (nulls != nullptr || !out.nulls.empty()) out.nulls.resize(out.rows + count, 0);
    if (nulls != nullptr) std::copy_n(nulls, count, &out.nulls[out.rows]);
  }
  out.rows += count;
}

void Run::read(StagedColumn& column, std::size_t begin, std::size_t end, Cells& out) const {
  if (!has_values(column.index)) return out.pad_to(out.rows + end - begin);
  const Layout& layout = columns_[column.index];
  out.widen_for(layout.kind, column);
  if (out.kind == layout.kind) return unpack(layout, begin, end - begin, out);
  Cells other{.kind = layout.kind};
  unpack(layout, begin, end - begin, other);
  const std::size_t first_new_row = out.rows;
  out.append(other, column);
  if (layout.kind != CellKind::Id) out.own_texts(first_new_row);
}

std::size_t row_count(std::span<const Slice> slices) {
  std::size_t rows = 0;
  for (const Slice& slice : slices) rows += slice.rows();
  return rows;
}

Cells read_cells(std::span<const Slice> slices, StagedColumn& column) {
  const std::size_t rows = row_count(slices);
  Cells cells;
  for (const Slice& slice : slices) {
    slice.run->read(column, slice.part.begin, slice.part.end, cells);
    if (cells.holds_words()) cells.words.reserve(rows);
    if (cells.kind == CellKind::Id) cells.ids.reserve(rows);
    if (cells.kind == CellKind::Text) cells.texts.reserve(rows);
  }
  return cells;
}

}  // namespace ovate
