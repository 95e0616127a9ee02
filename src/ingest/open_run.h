#pragma once

#include "ingest/assembly_line.h"
#include "ingest/run_builder.h"
#include "ingest/run_store.h"

namespace ovate {

/// Takes batches from any number of threads, and hands a run to the store whenever it is long enough.
class OpenRun {
 public:
  /// The run may take `bytes_each` for each of its users.
  OpenRun(const IngestRequest& request, const StagedColumns& staged, RunStore& store, std::size_t bytes_each);

  /// Returns false, and leaves the batch as it is, if other threads keep this one waiting for too long.
  bool try_add(StagedBatch& batch, std::uint64_t morsel, Patience& patience, ConversionReport& report);

  /// These two are for the times when no other thread adds. A run is too short if more rows would buy something: longer
  /// slices, or fewer runs to keep track of.
  bool is_too_short() const;
  void finish();

  std::atomic<std::size_t> users{0};

 private:
  void reserve_for(std::size_t more_rows);
  bool is_full(std::size_t rows, std::size_t key_bytes) const;

  RunStore& store_;
  const std::size_t bytes_each_;
  const bool rollup_;
  const std::size_t max_rows_;
  ChunkMap chunks_;
  RunBuilder builder_;
  AssemblyLine line_;
  Run::Position position_;
  std::atomic<bool> scattered_{false};
};

}  // namespace ovate
