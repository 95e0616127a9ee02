#pragma once

#include <array>
#include <span>
#include <vector>

#include "ingest/ingest_spec.h"

namespace ovate {

/// Says which time chunk a row belongs to, and which time it is stored under. It remembers recent answers, so each
/// thread needs its own.
class ChunkMap {
 public:
  /// `existing` are the chunks that an append has to fit in with.
  ChunkMap(const GranularitySpec& spec, std::vector<Interval> existing);

  /// Whether the time lies in the spec's intervals, widened to whole chunks.
  bool is_wanted(Instant time) const;
  /// Only for a wanted time.
  Interval chunk_of(Instant time);
  /// Floors wanted times to the queryGranularity, but never to before their chunk.
  void truncate(std::span<Instant> times);

 private:
  /// Keeps intervals so that times in any order seldom need the calendar.
  class RecentIntervals {
   public:
    template <class Compute>
    Interval around(Instant time, const Compute& compute);

   private:
    Interval last_;
    int shift_ = 0;
    std::array<Interval, 4096> slots_{};
  };

  Interval place(Instant time) const;

  const GranularitySpec& spec_;
  std::vector<Interval> wanted_;
  std::vector<Interval> existing_;
  RecentIntervals chunks_;
  RecentIntervals query_buckets_;
};

}  // namespace ovate
