#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/index_filter.h"

namespace ovate {

/// Neighbouring rows of a segment that passed a query's filter. A column is decoded or computed
/// when it is first asked for. One thread at a time.
class SegmentMorsel {
 public:
  SegmentMorsel(const QueryPlan& plan, const SegmentReader& segment, std::size_t begin, std::size_t end);

  std::size_t rows() const { return columns_.rows; }
  /// How many of its rows come before a row of the segment.
  std::size_t rows_before(std::size_t segment_row) const;
  /// A stored or virtual column. One that is missing is null.
  ColumnPtr column(const std::string& name);
  Batch batch(std::span<const std::string> names);
  /// Drops all but these ascending rows.
  void keep(Buffer<std::uint32_t> rows);

 private:
  ColumnPtr read(const std::string& name, const NestedPath* path) const;
  ColumnPtr compute(const VirtualColumn& column);

  const QueryPlan& plan_;
  const SegmentReader& segment_;
  std::size_t begin_;
  std::size_t end_;
  /// Counted from begin_. Empty while no row was dropped.
  Buffer<std::uint32_t> kept_;
  Batch columns_;
};

/// The rows of a segment that lie in an interval and pass a query's filter, morsel by morsel. Thread-safe.
class PartReader {
 public:
  /// Consults the bitmap indexes. `plan` must outlive it.
  PartReader(const QueryPlan& plan, std::shared_ptr<const SegmentReader> segment, Interval interval,
             std::size_t morsel_rows = kAlignedRows);

  const SegmentReader& segment() const { return *segment_; }
  Interval interval() const { return interval_; }
  std::size_t morsel_count() const;
  /// The segment's row at which a morsel starts. For morsel_count(), the row after the last.
  std::size_t first_row_of(std::size_t morsel) const;
  SegmentMorsel morsel(std::size_t index) const;
  /// From the segment's first time to just after its last, whatever the interval and the filter.
  Interval time_span() const;

  /// The first `limit` rows of a morsel, with the values that a scan gives.
  Batch scan(std::size_t morsel, std::span<const std::string> columns, std::size_t limit = kNoLimit) const;

 private:
  const QueryPlan& plan_;
  std::shared_ptr<const SegmentReader> segment_;
  Interval interval_;
  std::size_t morsel_rows_;
  std::size_t begin_ = 0;
  std::size_t end_;
  bool checks_each_time_ = false;
  IndexedFilter filter_;
};

/// The values of each row that pass, as a multi-value column.
ColumnPtr keep_values(const ColumnPtr& column, const StringTest& keep);

}  // namespace ovate
