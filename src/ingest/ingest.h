#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/job.h"
#include "deep_storage/segment_sink.h"
#include "ingest/ingest_spec.h"
#include "input/input.h"

namespace ovate {

/// Accounts for every row. It is filled while the task runs, so a live or failed task has its counts too.
struct RowCounts {
  /// The rows read are the sum of these five.
  std::atomic<std::int64_t> processed{0};
  /// Kept, with null for a value that could not be read.
  std::atomic<std::int64_t> processed_with_error{0};
  std::atomic<std::int64_t> filtered{0};
  std::atomic<std::int64_t> outside_intervals{0};
  std::atomic<std::int64_t> unparseable{0};

  /// Rows in segments: the processed ones, less those rolled up.
  std::atomic<std::int64_t> stored{0};
  std::atomic<std::int64_t> input_bytes{0};
  std::atomic<std::int64_t> spills{0};
  std::atomic<std::int64_t> spilled_bytes{0};

  std::int64_t kept() const { return processed + processed_with_error; }
};

struct BadRow {
  RowOrigin origin;
  /// Names the column and the value, where there is one.
  std::string reason;
  /// Whether the row is stored all the same, with null for that value.
  bool kept = false;

  /// "FILE, line N: REASON".
  std::string message() const;
};

struct IngestRequest {
  const DataSchema& schema;
  const TuningConfig& tuning;
  /// For an append: the chunks that hold data. A row in one of them joins it, and new chunks keep clear of them.
  std::vector<Interval> existing_chunks;
  /// Hears of each bad row, one call at a time, before it counts against max_parse_exceptions.
  std::function<void(const BadRow&)> on_bad_row;
};

/// The build step: turns the input into segments in `sink`, and knows no catalog. The records are ordered by chunk and
/// partition, with shard specs as for an overwrite, and no version. The caller runs it under with_threads, flushes the
/// sink, and removes what was pushed if anything fails.
std::vector<SegmentRecord> ingest(const IngestRequest& request, Input& input, SegmentSink& sink, RowCounts& counts,
                                  Job& job);

}  // namespace ovate
