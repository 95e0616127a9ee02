#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "timeline/segment_record.h"

namespace ovate {

using SegmentPtr = std::shared_ptr<const SegmentRecord>;

/// The rows of a segment that lie in `interval`.
struct SegmentPart {
  SegmentPtr segment;
  Interval interval;

  bool is_whole() const { return interval == segment->interval; }

  static SegmentPart from_json(const JsonReader& json);
  Value to_json() const;
};

/// A stretch of time in which one version of one time chunk shows.
struct TimelineEntry {
  /// Within the chunk, and narrower where later versions hide the rest.
  Interval interval;
  /// Never empty. They share a chunk and a version, and ascend by partition. The first may be a tombstone.
  std::vector<SegmentPtr> segments;

  Interval chunk() const { return segments.front()->interval; }
  const std::string& version() const { return segments.front()->version; }
};

/// Which parts of a datasource's used segments are visible: at each instant, the highest version that has all of its
/// core partitions. Immutable. Built in O(n log n).
class Timeline {
 public:
  Timeline() = default;
  explicit Timeline(std::vector<SegmentRecord> used);
  explicit Timeline(std::vector<SegmentPtr> used);

  /// Every used segment, visible or not, by chunk, version and partition.
  const std::vector<SegmentPtr>& segments() const { return segments_; }
  /// Ascending and disjoint.
  const std::vector<TimelineEntry>& entries() const { return entries_; }
  /// Those that overlap `interval`, uncut.
  std::span<const TimelineEntry> overlapping(Interval interval) const;
  /// The entries cut to `intervals`, which may come in any order and overlap.
  std::vector<TimelineEntry> lookup(std::vector<Interval> intervals) const;
  /// What a query of `intervals` reads, by time and partition: no tombstones, and a segment once for each of its parts.
  std::vector<SegmentPart> visible_parts(std::vector<Interval> intervals = {kEternity}) const;
  /// Where each segment that shows at all does so.
  std::unordered_map<const SegmentRecord*, std::vector<Interval>> visible_intervals() const;
  /// Whether higher versions hide all of the segment's chunk.
  bool is_overshadowed(const SegmentRecord& segment) const;

 private:
  std::vector<SegmentPtr> segments_;
  std::vector<TimelineEntry> entries_;
};

}  // namespace ovate
