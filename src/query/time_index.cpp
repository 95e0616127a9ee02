#include "query/time_index.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace ovate {
namespace {

constexpr std::size_t kBlockRows = 8192;

const ColumnReader& time_column(const SegmentReader& segment) {
  const ColumnReader* column = segment.find(kTimeColumn);
  if (column == nullptr) fail("segment {} has no __time column", segment.name());
  return *column;
}

}  // namespace

TimeIndex::TimeIndex(const SegmentReader& segment) : column_(time_column(segment)), rows_(segment.rows()) {}

Buffer<Instant> TimeIndex::read(std::size_t begin, std::size_t end) const {
  return std::get<LongColumn>(column_.read(begin, end)).values;
}

void TimeIndex::load(std::size_t block) {
  if (block == block_) return;
  times_ = read(block * kBlockRows, std::min(rows_, (block + 1) * kBlockRows));
  block_ = block;
}

Instant TimeIndex::time_at(std::size_t row) {
  if (row / kBlockRows != block_ && row % kBlockRows == 0) return read(row, row + 1)[0];
  load(row / kBlockRows);
  return times_[row % kBlockRows];
}

std::size_t TimeIndex::first_row_from(Instant time, std::size_t begin, std::size_t end) {
  if (begin >= end) return end;
  std::size_t block = begin / kBlockRows;
  if (block != block_ || times_.back() < time) {
    const auto later = std::views::iota(block + 1, (end - 1) / kBlockRows + 1);
    const auto starts_before = [&](std::size_t other) { return time_at(other * kBlockRows) < time; };
    block += static_cast<std::size_t>(std::ranges::partition_point(later, starts_before) - later.begin());
    load(block);
  }
  const auto found = static_cast<std::size_t>(std::ranges::lower_bound(times_, time) - times_.begin());
  return std::clamp(block * kBlockRows + found, begin, end);
}

}  // namespace ovate
