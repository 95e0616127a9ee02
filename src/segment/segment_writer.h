#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "column/batch.h"
#include "column/column_type.h"
#include "segment/index_spec.h"
#include "time/granularity.h"

namespace ovate {

/// Where a segment's files go.
class SegmentFiles {
 public:
  virtual ~SegmentFiles() = default;
  /// Adds bytes to the end of a file, making it if need be. Threads call it at once, but for different files.
  virtual void append(const std::string& file_name, std::span<const char> bytes) = 0;
};

/// How one column is to be stored.
struct ColumnSchema {
  std::string name;
  /// Absent only for an automatic column, whose values then decide.
  std::optional<ColumnType> type;
  /// Druid's nested column format, as for auto and json dimensions. `type` is then their castToType.
  bool automatic = false;
  bool bitmap_index = true;
};

struct SegmentSchema {
  Interval interval;
  /// In the order by which the rows are sorted. Includes __time.
  std::vector<ColumnSchema> dimensions;
  std::vector<ColumnSchema> metrics;
  IndexSpec index_spec;
  /// For the segment's metadata: the combining aggregators, and the timestampSpec.
  Value aggregators;
  Value timestamp_spec;
  Granularity query_granularity;
  bool rollup = false;
};

/// Druid addresses a file with a Java int.
inline constexpr std::size_t kMaxSegmentFileBytes = 0x7FFFFFFF;

/// A column does not fit Druid's 2 GB. Its rows need more segments.
class ColumnTooLarge : public Error {
 public:
  using Error::Error;
};

/// Throws BadRequest for a name that Druid cannot store.
void check_column_name(const std::string& name);

/// Encodes columns into Druid's V9 format. Each goes to the files once it is encoded, so few are in memory at once.
class SegmentWriter {
 public:
  /// No file, and so no column, grows beyond `max_file_bytes`. Throws BadRequest for a name that Druid cannot store.
  SegmentWriter(SegmentSchema schema, SegmentFiles& files, std::size_t max_file_bytes = kMaxSegmentFileBytes);
  ~SegmentWriter();

  /// Writes one column of the schema, whose rows are in their final order. Thread-safe, in any order of columns.
  /// A number type takes its NumberColumn, a string a StringColumn with a sorted table of just the strings in use, and
  /// a complex type a ValueColumn of bytes. An automatic column takes anything, but values of its castToType if
  /// it has one. Each takes a NullColumn.
  void write(const ColumnSchema& schema, const Column& column);
  /// Writes the remaining files, once every column is written.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
