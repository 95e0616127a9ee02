#include "ingest/chunk_map.h"

#include <bit>

#include "time/disjoint_intervals.h"

namespace ovate {
namespace {

/// What an append falls back on where its own granularity would overlap a stored chunk. Each divides the one before,
/// so new chunks cannot overlap each other.
const std::vector<Granularity>& finer_granularities() {
  static const std::vector<Granularity> kFiner = [] {
    std::vector<Granularity> finer;
    for (const char* name : {"year", "quarter", "month", "day", "six_hour", "hour", "thirty_minute", "fifteen_minute",
                             "five_minute", "minute", "second", "none"}) {
      finer.push_back(*Granularity::named(name));
    }
    return finer;
  }();
  return kFiner;
}

}  // namespace

template <class Compute>
Interval ChunkMap::RecentIntervals::around(Instant time, const Compute& compute) {
  Interval& slot = slots_[static_cast<std::size_t>(time >> shift_) % slots_.size()];
  if (slot.contains(time)) return slot;
  if (!last_.contains(time)) {
    const bool is_first = last_.empty();
    last_ = compute(time);
    // A slot covers a fraction of an interval, so that few slots see two.
    if (is_first) shift_ = std::max<int>(0, std::bit_width(static_cast<std::uint64_t>(last_.end - last_.start)) - 4);
  }
  return slot = last_;
}

ChunkMap::ChunkMap(const GranularitySpec& spec, std::vector<Interval> existing)
    : spec_(spec), wanted_(spec.intervals), existing_(std::move(existing)) {
  if (!spec.intervals_are_chunks) {
    for (Interval& interval : wanted_) {
      if (!interval.empty()) interval = spec.segment.widen(interval);
    }
    wanted_ = spec.intervals.empty() ? std::vector{kEternity} : condense(wanted_);
  }
  std::ranges::sort(wanted_);

  // Of stored chunks that overlap, as when days have replaced part of a month, only the widest can be appended to.
  std::ranges::sort(existing_, {}, [](Interval chunk) { return std::pair(chunk.start, -chunk.end); });
  Instant reached = kMinInstant;
  std::erase_if(existing_, [&](Interval chunk) {
    if (chunk.start < reached) return true;
    reached = chunk.end;
    return false;
  });
}

bool ChunkMap::is_wanted(Instant time) const {
  if (wanted_.size() == 1) return wanted_[0].contains(time);
  return interval_around(wanted_, time) != nullptr;
}

Interval ChunkMap::place(Instant time) const {
  if (const Interval* stored = interval_around(existing_, time)) return *stored;
  const Interval gap = gap_around(existing_, time);
  Interval chunk = spec_.intervals_are_chunks ? *first_ending_after(wanted_, time) : spec_.segment.bucket(time);
  if (existing_.empty()) return chunk;
  for (const Granularity& finer : finer_granularities()) {
    if (gap.contains(chunk)) break;
    const Interval bucket = finer.bucket(time);
    if (bucket.end - bucket.start < chunk.end - chunk.start) chunk = chunk.intersect(bucket);
  }
  return chunk;
}

Interval ChunkMap::chunk_of(Instant time) {
  return chunks_.around(time, [&](Instant unknown) { return place(unknown); });
}

void ChunkMap::truncate(std::span<Instant> times) {
  if (spec_.query.is_none()) return;
  const auto bucket_in_chunk = [&](Instant time) { return spec_.query.bucket(time).intersect(chunk_of(time)); };
  for (Instant& time : times) time = query_buckets_.around(time, bucket_in_chunk).start;
}

}  // namespace ovate
