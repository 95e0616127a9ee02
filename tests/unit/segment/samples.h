#pragma once

#include <functional>
#include <map>
#include <random>

#include "segment/segment_reader.h"
#include "segment/segment_writer.h"

namespace ovate {

/// For GoogleTest's messages.
void PrintTo(const Value& value, std::ostream* out);

struct MemoryFiles : SegmentFiles {
  std::map<std::string, std::string> files;

  void append(const std::string& name, std::span<const char> bytes) override {
    files[name].append(bytes.data(), bytes.size());
  }
  /// A copy of the files as the segment "sample".
  SegmentReader open() const;
};

struct SampleColumn {
  ColumnSchema schema;
  Column column;
};

/// Writes the columns, with __time before them. Those of complex types are metrics.
MemoryFiles write_segment(const std::vector<SampleColumn>& columns, const IndexSpec& spec = {},
                          std::size_t max_file_bytes = kMaxSegmentFileBytes);
/// The items of a JSON array, as a column of `type`, or as an automatic one.
SampleColumn column_of_json(const std::string& name, std::string_view type, std::string_view json);
Value array_of_rows(const Column& column);

using Random = std::mt19937_64;

/// Ids in stretches that are constant, sparse or dense, so that every kind of container comes up.
Buffer<std::uint32_t> random_ids(Random& random, std::size_t rows, std::size_t cardinality);
/// One column of every format. Each reads back as it is.
std::vector<SampleColumn> random_columns(Random& random, std::size_t rows);
/// Between them, these take every option.
std::vector<IndexSpec> varied_specs();

}  // namespace ovate
