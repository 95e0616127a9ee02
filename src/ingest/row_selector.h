#pragma once

#include "ingest/chunk_map.h"
#include "ingest/entry_cache.h"
#include "ingest/ingest_spec.h"

namespace ovate {

/// The rows of an input batch that are to be stored.
struct SelectedRows {
  /// The input's fields, then __time and what the transforms add.
  Batch fields;
  /// How many of those columns came from the input. Only they can be discovered as dimensions.
  std::size_t input_fields = 0;
  /// The time that each row is stored under.
  Buffer<Instant> times;
  /// Each row's place in the input batch.
  Buffer<std::uint32_t> input_rows;

  /// The rest accounts for the other rows. Bad values are numbered as in the input batch.
  BadValues unparseable;
  std::size_t filtered = 0;
  std::size_t outside_intervals = 0;

  /// Some of the rows to be stored.
  SelectedRows subset(std::span<const std::uint32_t> rows) const;
};

/// Parses the time, transforms and filters, in Druid's order. For one thread.
class RowSelector {
 public:
  RowSelector(const DataSchema& schema, ChunkMap& chunks) : schema_(schema), chunks_(chunks) {}

  SelectedRows select(Batch input);

 private:
  static constexpr Instant kUnknown = std::numeric_limits<Instant>::min();

  /// A row whose time is missing or unreadable gets null, and is reported.
  LongColumn parse_times(const Column& field, BadValues& bad);

  const DataSchema& schema_;
  ChunkMap& chunks_;
  EntryCache<Instant, kUnknown> parsed_texts_;
};

}  // namespace ovate
