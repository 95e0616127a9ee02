#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/druid_client.h"
#include "export/output_schema.h"
#include "export/split.h"

namespace ovate {

/// Asks a Broker about the segments under one query.
class ServedSegments {
 public:
  ServedSegments(DruidClient& druid, std::string broker, Value query, const Job& job);

  /// The visible parts that it serves now, with their replicas, by time. A tombstone has 0 rows, the others no count.
  std::vector<SplitPiece> list() const;
  /// Whether it still serves every one of these.
  bool serves_all(std::span<const SplitPiece> pieces) const;
  /// Adds the pieces' columns to `schema`, and counts the rows that pass the query's filter. False if a segment has
  /// gone meanwhile.
  [[nodiscard]] bool describe(std::span<SplitPiece> pieces, SchemaUnion& schema) const;
  /// Cuts a counted piece by time. The cuts tile its interval, and none has more than `max_rows`, unless its rows share
  /// one instant. Throws Error if the counts do not add up.
  std::vector<SplitPiece> cut(const SplitPiece& piece, std::int64_t max_rows) const;

 private:
  Value ask(const Value& query) const;
  Value count_by(const Value& granularity, const SplitPiece& piece) const;

  DruidClient& druid_;
  std::string broker_;
  Value query_;
  std::string datasource_;
  const Job& job_;
};

/// Whether one of `pieces`, which ascend by time, holds all of `piece`, in the same segment.
bool any_covers(std::span<const SplitPiece> pieces, const SplitPiece& piece);

}  // namespace ovate
