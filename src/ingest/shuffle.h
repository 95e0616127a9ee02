#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/chunk_layout.h"
#include "ingest/ingest.h"

namespace ovate {

/// A few megabytes of staged rows with one destination, on their way to another process of the same program.
struct Parcel {
  Interval chunk;
  std::uint32_t bucket = 0;
  /// 0 for a sample, whose rows are copies that only serve to choose the chunk's layout.
  std::size_t rows = 0;
  std::string bytes;
};

/// The build step, spread over many processes by something that can move parcels between them:
///
///     pack each share of the input → choose each chunk's layout → route each parcel → receive → build
///
/// Dynamic partitions skip the two middle steps. Every step needs a Shuffle of its own. Rows travel typed, transformed
/// and partly rolled up, so the input is parsed once.
class Shuffle {
 public:
  /// The arguments must outlive it.
  Shuffle(const IngestRequest& request, RowCounts& counts, Job& job);
  ~Shuffle();

  /// The next parcel of the input's rows or of their samples, or nothing at the end. `seed` tells shares apart.
  std::optional<Parcel> pack(Input& input, std::uint64_t seed);
  /// Splits a parcel by bucket.
  std::vector<Parcel> route(std::string_view parcel, const ChunkLayouts& layouts);

  void receive(std::string_view parcel);
  /// From the received samples of a chunk that has `rows` rows.
  ChunkLayout choose_layout(Interval chunk, std::size_t rows);
  /// From the received rows. The caller flushes the sink.
  std::vector<SegmentRecord> build(const ChunkLayouts& layouts, SegmentSink& sink);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
