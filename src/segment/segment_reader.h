#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/nested_path.h"
#include "column/batch.h"
#include "column/column_type.h"
#include "segment/row_set.h"
#include "time/interval.h"

namespace ovate {

/// What a segment says of one of its columns.
struct ColumnInfo {
  std::string name;
  /// For an automatic column, the type that Druid's queries see.
  ColumnType type;
  /// Stored in the nested column format, as auto and json dimensions are.
  bool automatic = false;
  bool multi_value = false;
  bool has_nulls = false;
  /// Nothing but the type is stored.
  bool only_nulls = false;
  /// Druid's hasBitmapIndexes. ColumnReader::add_rows_of works if the column also has a dictionary().
  bool has_index = false;
  /// Neither __time nor a metric.
  bool is_dimension = false;
  std::uint64_t stored_bytes = 0;
};

/// One stored column. Thread-safe. Damage throws an Error that names the segment and the column.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  virtual const ColumnInfo& info() const = 0;
  /// The rows from `begin` up to `end`. Numbers give their NumberColumn, strings a StringColumn over dictionary(), and
  /// complex types a ValueColumn of their aggregator's bytes. An automatic column of one scalar type reads as that
  /// type, any other as a ValueColumn. A column with only_nulls gives a NullColumn. The result may outlive the reader.
  /// Ranges that start and end at multiples of kAlignedRows are the quickest.
  virtual Column read(std::size_t begin, std::size_t end) const = 0;
  /// What lies at `path` in each row, as JSON_VALUE sees it: a scalar or an array of scalars, with booleans as longs,
  /// and null for anything else. A path that holds one scalar type reads as that type.
  virtual Column read_path(const NestedPath& path, std::size_t begin, std::size_t end) const = 0;

  /// The sorted table that every StringColumn from read() shares, or nullptr if it gives none. It is loaded on first
  /// use. Entries may be unused.
  virtual std::shared_ptr<const StringTable> dictionary() const = 0;
  /// Adds the rows that hold any of these ids of dictionary(). A multi-value row with no values holds null.
  virtual void add_rows_of(std::span<const std::uint32_t> ids, RowSet& rows) const = 0;
  /// Adds the rows that are or hold null. Works for every column.
  virtual void add_null_rows(RowSet& rows) const = 0;
};

/// Blocks of numbers, and of ids that take 1, 2 or 4 bytes, all start at multiples of this.
inline constexpr std::size_t kAlignedRows = 65536;

/// One of a segment's files, held in memory.
struct SegmentFile {
  std::string name;
  std::string_view bytes;
  /// Keeps the bytes alive.
  std::shared_ptr<const void> owner;
};

/// Reads a segment in Druid's V9 format. Thread-safe. Opening reads only headers. No byte is trusted: damage throws an
/// Error that names the segment.
class SegmentReader {
 public:
  /// `name` stands for the segment in messages.
  SegmentReader(std::vector<SegmentFile> files, std::string name);
  ~SegmentReader();

  const std::string& name() const;
  std::size_t rows() const;
  Interval interval() const;
  /// The size of all files.
  std::uint64_t stored_bytes() const;
  /// Druid's JSON, or null for a segment without it: aggregators, timestampSpec, queryGranularity, rollup, ordering.
  const Value& metadata() const;
  /// Whether the rows ascend by __time.
  bool is_sorted_by_time() const;

  /// __time, the dimensions in their order, then the metrics.
  const std::vector<ColumnInfo>& columns() const;
  /// The column, or nullptr. It lives as long as this reader.
  const ColumnReader* find(std::string_view column) const;
  /// The same rows of several columns. Those that the segment lacks are left out.
  Batch read(std::span<const std::string> columns, std::size_t begin, std::size_t end) const;

  /// {rows, interval, size, bitmap, metadata, columns: [{name, type, role, size, encoding, cardinality?, hasNulls,
  /// multiValue, index}]}, where `encoding` is a short text for people.
  Value describe() const;
  /// Decodes every value and bitmap, and throws at the first damage.
  void verify() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
