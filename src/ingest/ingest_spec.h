#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "aggregate/aggregator.h"
#include "expression/transform.h"
#include "input/input.h"
#include "segment/segment_writer.h"
#include "time/granularity.h"
#include "time/time_parser.h"

namespace ovate {

inline constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

struct TimestampSpec {
  std::string column = "timestamp";
  TimeParser parser;
  std::optional<Instant> missing_value;
};

enum class MultiValueHandling : std::uint8_t { SortedArray, SortedSet, Array };

struct DimensionSpec : ColumnSchema {
  MultiValueHandling multi_value_handling = MultiValueHandling::SortedArray;
};

struct DimensionsSpec {
  enum class Discovery : std::uint8_t { None, Strings, Automatic };

  /// May name __time, to place it in the sort order; otherwise __time comes first.
  std::vector<DimensionSpec> listed;
  Discovery discovery = Discovery::None;
  /// Never discovered: dimensionExclusions, the time column, and the metrics' names and inputs.
  std::vector<std::string> exclusions;
  /// Keeps a discovered field that is null in every row.
  bool include_all = false;
};

struct GranularitySpec {
  Granularity segment;
  Granularity query;
  bool rollup = true;
  /// As the spec states them, not yet widened to chunks. Empty takes every row.
  std::vector<Interval> intervals;
  /// An arbitrary granularitySpec: each interval is one chunk.
  bool intervals_are_chunks = false;
};

struct DataSchema {
  std::string datasource;
  TimestampSpec timestamp;
  DimensionsSpec dimensions;
  std::vector<AggregatorPtr> metrics;
  GranularitySpec granularity;
  TransformSpec transform;

  FieldSelection fields() const;
};

struct PartitionsSpec {
  enum class Kind : std::uint8_t { Dynamic, Hashed, SingleDimension, Range };

  Kind kind = Kind::Dynamic;
  /// Dynamic: a limit. Hashed without num_shards, and ranges: what a segment should hold.
  std::int64_t rows_per_segment = 5'000'000;
  /// Dynamic: every segment is pushed once this many rows wait.
  std::int64_t max_total_rows = 20'000'000;
  std::optional<std::int32_t> num_shards;
  /// Hashed with none: the time and all dimensions.
  std::vector<std::string> dimensions;
};

struct TuningConfig {
  PartitionsSpec partitions;
  IndexSpec index_spec;

  /// Absent, the job's memory budget alone decides when rows spill.
  std::optional<std::int64_t> max_rows_in_memory;
  std::optional<std::int64_t> max_bytes_in_memory;
  /// How many spills may wait to be written while parsing goes on.
  std::int64_t max_pending_persists = 0;
  /// From indexSpecForIntermediatePersists.
  Compression spill_compression = Compression::None;
  /// From segmentWriteOutMediumFactory: a segment is put together in temporary files before it is pushed, in memory,
  /// or, where the spec does not say, streamed to deep storage.
  enum class WriteOutMedium : std::uint8_t { Direct, Memory, TemporaryFiles } write_out_medium = WriteOutMedium::Direct;
  /// 0 waits for ever.
  std::int64_t push_timeout_millis = 0;

  /// Absent, the first bad row fails the task.
  std::optional<std::int64_t> max_parse_exceptions;
  std::int64_t max_saved_parse_exceptions = 0;
  bool log_parse_exceptions = false;
};

}  // namespace ovate
