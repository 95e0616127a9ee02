#include "ingest/run.h"

#include <cstring>
#include <numeric>

#include "base/parallel.h"
#include "base/vectorized.h"
#include "column/gather.h"
#include "column/sort.h"
#include "ingest/plain_bytes.h"
#include "ingest/staged_columns.h"

namespace ovate {
namespace {

constexpr std::size_t kRowsWorthSharing = 1 << 16;

std::uint8_t width_for(std::uint64_t range) {
  return range == 0 ? 0 : range <= 0xFF ? 1 : range <= 0xFFFF ? 2 : range <= 0xFFFFFFFF ? 4 : 8;
}

template <class Narrow, class T>
OVATE_VECTORIZED void narrow_to(const T* numbers, std::size_t count, std::uint64_t base, char* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto offset = static_cast<Narrow>(numbers[i] - base);
    std::memcpy(out + i * sizeof offset, &offset, sizeof offset);
  }
}

template <class Narrow, class T>
OVATE_VECTORIZED void widen_from(const char* bytes, std::size_t count, std::uint64_t base, T* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) {
    Narrow offset;
    std::memcpy(&offset, bytes + i * sizeof offset, sizeof offset);
    out[i] = static_cast<T>(offset + base);
  }
}

template <class T>
void narrow(const Buffer<T>& numbers, std::int64_t base, std::size_t width, char* out) {
  if (width == 1) narrow_to<std::uint8_t>(numbers.data(), numbers.size(), base, out);
  if (width == 2) narrow_to<std::uint16_t>(numbers.data(), numbers.size(), base, out);
  if (width == 4) narrow_to<std::uint32_t>(numbers.data(), numbers.size(), base, out);
  if (width == 8) narrow_to<std::uint64_t>(numbers.data(), numbers.size(), base, out);
}

template <class T>
void widen(const char* bytes, std::size_t count, std::int64_t base, std::size_t width, T* out) {
  if (width == 0) std::fill_n(out, count, static_cast<T>(base));
  if (width == 1) widen_from<std::uint8_t>(bytes, count, base, out);
  if (width == 2) widen_from<std::uint16_t>(bytes, count, base, out);
  if (width == 4) widen_from<std::uint32_t>(bytes, count, base, out);
  if (width == 8) widen_from<std::uint64_t>(bytes, count, base, out);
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
  const std::size_t at_once = rows() >= kRowsWorthSharing ? columns.size() : 1;
  columns_.resize(columns.size());
  parallel_for(columns.size(), [&](std::size_t index) { columns_[index] = measure(columns[index]); }, at_once);
  std::size_t size = 0;
  for (Layout& layout : columns_) {
    layout.numbers_at = std::exchange(size, size + (rows() + (layout.kind == CellKind::Text)) * layout.width);
    layout.nulls_at = std::exchange(size, size + (layout.has_nulls ? rows() : 0));
    layout.texts_at = std::exchange(size, size + layout.text_bytes);
  }
  Buffer<char> bytes(size);
  const auto pack_column = [&](std::size_t index) {
    const Cells& cells = columns[index];
    if (columns_[index].kind == CellKind::Null) return;
    const Buffer<std::uint32_t>& order = grouping.order;
    if (order.empty()) {
      pack(cells, columns_[index], bytes.data());
    } else {
      pack({cells.kind, cells.rows, gather(cells.words, order), gather(cells.nulls, order), gather(cells.ids, order),
            gather(cells.texts, order)},
           columns_[index], bytes.data());
    }
  };
  parallel_for(columns.size(), pack_column, at_once);
  bytes_ = RunBytes(std::move(bytes));
}

void Run::serialize(std::string& out) const {
  put(out, position_);
  put(out, parts_.front());
  put(out, columns_.size());
  for (const Layout& layout : columns_) put(out, layout);
  Arena scratch;
  put(out, bytes_.size());
  out.append(bytes_.read(0, bytes_.size(), scratch), bytes_.size());
}

Run::Run(std::string_view& in)
    : position_(get<Position>(in)), parts_{get<Grouping::Part>(in)}, columns_(get<std::size_t>(in)) {
  for (Layout& layout : columns_) layout = get<Layout>(in);
  bytes_ = RunBytes(Buffer<char>(get_bytes(in, get<std::size_t>(in))));
}

Run::Layout Run::measure(const Cells& cells) {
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

Cells Run::cells(std::size_t index) const {
  if (!has_values(index)) return {.rows = has_column(index) ? rows() : 0};
  Cells cells{.kind = columns_[index].kind};
  unpack(columns_[index], 0, rows(), cells);
  return cells;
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
    cells.reserve(rows);
  }
  return cells;
}

}  // namespace ovate
