#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "export/output_field.h"
#include "timeline/segment_record.h"

namespace ovate {

/// The rows of one version of one segment that lie in `interval`.
struct SplitPiece {
  Interval interval;
  std::string version;
  std::int32_t partition = 0;
  /// How many rows the query must give, where planning counted them.
  std::optional<std::int64_t> rows;
  /// A stream still writes to the segment, so more rows may come, and in another order.
  bool is_growing = false;
  /// The servers to ask before the Broker.
  std::vector<std::string> replicas;
  /// Set if the rows are read from deep storage.
  std::optional<SegmentRecord> stored;
};

/// A share of a query's rows that any process can read with no other state. It holds no credentials.
struct Split {
  /// The native query. Each piece takes the place of its intervals.
  Value query;
  /// The columns of the whole read, the same in all of its splits.
  std::vector<OutputField> fields;
  /// The Broker's URL. Empty where only deep storage is read.
  std::string broker;
  std::vector<SplitPiece> pieces;
  /// The query aggregates, orders or limits, so it runs once over all of its pieces.
  bool is_whole_query = false;

  Value to_json() const;
  /// Throws BadRequest.
  static Split from_json(const Value& json);
};

}  // namespace ovate
