#pragma once

#include <cstddef>

#include "segment/segment_reader.h"

namespace ovate {

/// Finds rows by time in a segment that is sorted by time, decoding few blocks. One thread at a time.
class TimeIndex {
 public:
  explicit TimeIndex(const SegmentReader& segment);

  Instant time_at(std::size_t row);
  /// The first row from `begin` up to `end` whose time is `time` or later, or else `end`.
  std::size_t first_row_from(Instant time, std::size_t begin, std::size_t end);

 private:
  Buffer<Instant> read(std::size_t begin, std::size_t end) const;
  void load(std::size_t block);

  const ColumnReader& column_;
  std::size_t rows_;
  std::size_t block_ = -1;
  Buffer<Instant> times_;
};

}  // namespace ovate
