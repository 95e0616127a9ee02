#include "timeline/timeline.h"

#include <queue>
#include <tuple>

namespace ovate {
namespace {

/// The segments of one version of one chunk, by partition.
using PartitionSet = std::span<const SegmentPtr>;

std::vector<SegmentPtr> share_all(std::vector<SegmentRecord> records) {
  std::vector<SegmentPtr> shared;
  shared.reserve(records.size());
  for (SegmentRecord& record : records) shared.push_back(std::make_shared<const SegmentRecord>(std::move(record)));
  return shared;
}

/// Under Druid's segment locks, a group of new segments replaces a range of partitions within a version.
struct MinorVersion {
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::int64_t number = 0;
  std::int64_t group_size = 1;

  explicit MinorVersion(const ShardSpec& shard) : first(shard.partition), end(first + 1) {
    const JsonReader json(shard.original);
    if (!json["minorVersion"]) return;
    first = json["startRootPartitionId"].as_long();
    end = json["endRootPartitionId"].as_long();
    number = json["minorVersion"].as_long();
    group_size = json["atomicUpdateGroupSize"].as_long();
  }
  bool operator==(const MinorVersion&) const = default;
  bool replaces(const MinorVersion& other) const {
    return number > other.number && first <= other.first && other.end <= end;
  }
};

/// The segments that show if their version does: none, while a core partition is missing.
std::vector<SegmentPtr> showing_segments(PartitionSet set) {
  if (set.back()->shard.original["minorVersion"].is_null()) {
    const auto core = static_cast<std::size_t>(set.front()->shard.core_partitions);
    if (core > 0 && (set.size() < core || set[core - 1]->shard.partition != std::ssize(set.first(core)) - 1)) return {};
    return {set.begin(), set.end()};
  }
  std::vector<MinorVersion> minors;
  for (const SegmentPtr& segment : set) minors.emplace_back(segment->shard);
  std::vector<MinorVersion> complete;
  for (const MinorVersion& minor : minors) {
    if (std::ranges::count(minors, minor) >= minor.group_size) complete.push_back(minor);
  }
  std::vector<SegmentPtr> showing;
  for (std::size_t i = 0; i < set.size(); ++i) {
    const bool replaced = std::ranges::any_of(complete, [&](const auto& minor) { return minor.replaces(minors[i]); });
    if (!replaced && std::ranges::count(complete, minors[i]) > 0) showing.push_back(set[i]);
  }
  return showing;
}

/// Each complete version of each chunk as if nothing hid it, by start.
std::vector<TimelineEntry> complete_versions(std::span<const SegmentPtr> sorted) {
  std::vector<TimelineEntry> versions;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto last = std::find_if(first, sorted.end(), [&](const SegmentPtr& segment) {
      return segment->interval != (*first)->interval || segment->version != (*first)->version;
    });
    TimelineEntry version{(*first)->interval, showing_segments({first, last})};
    if (!version.segments.empty() && !version.interval.empty()) versions.push_back(std::move(version));
    first = last;
  }
  return versions;
}

/// Sweeps through time with the open versions in a heap, the highest on top.
std::vector<TimelineEntry> highest_at_each_instant(const std::vector<TimelineEntry>& versions) {
  const auto lower = [](const TimelineEntry* left, const TimelineEntry* right) {
    return std::tie(left->version(), left) < std::tie(right->version(), right);
  };
  std::priority_queue<const TimelineEntry*, std::vector<const TimelineEntry*>, decltype(lower)> open;
  std::vector<TimelineEntry> entries;
  const TimelineEntry* previous = nullptr;
  Instant time = 0;
  for (auto next = versions.begin(); next != versions.end() || !open.empty();) {
    if (open.empty()) time = next->interval.start;
    while (next != versions.end() && next->interval.start <= time) open.push(&*next++);
    const TimelineEntry* top = open.top();
    const Instant end = next == versions.end() ? top->interval.end : std::min(top->interval.end, next->interval.start);
    if (top == previous) {
      entries.back().interval.end = end;
    } else {
      entries.push_back({{time, end}, top->segments});
    }
    previous = top;
    time = end;
    while (!open.empty() && open.top()->interval.end <= time) open.pop();
  }
  return entries;
}

}  // namespace

SegmentPart SegmentPart::from_json(const JsonReader& json) {
  return {std::make_shared<const SegmentRecord>(SegmentRecord::from_json(json["segment"])),
          parse_interval(json["interval"].as_string())};
}

Value SegmentPart::to_json() const {
  return Value::object({{"segment", segment->to_json(true)}, {"interval", format_interval(interval)}});
}

Timeline::Timeline(std::vector<SegmentRecord> used) : Timeline(share_all(std::move(used))) {}

Timeline::Timeline(std::vector<SegmentPtr> used) : segments_(std::move(used)) {
  const auto key = [](const SegmentPtr& segment) {
    return std::tie(segment->interval, segment->version, segment->shard.partition);
  };
  std::ranges::sort(segments_, {}, key);
  const auto repeats = std::ranges::unique(segments_, {}, key);
  segments_.erase(repeats.begin(), repeats.end());
  entries_ = highest_at_each_instant(complete_versions(segments_));
}

std::span<const TimelineEntry> Timeline::overlapping(Interval interval) const {
  const auto first = std::partition_point(entries_.begin(), entries_.end(),
                                          [&](const auto& entry) { return entry.interval.end <= interval.start; });
  return {first, std::partition_point(first, entries_.end(),
                                      [&](const auto& entry) { return entry.interval.start < interval.end; })};
}

std::vector<TimelineEntry> Timeline::lookup(std::vector<Interval> intervals) const {
  std::vector<TimelineEntry> found;
  for (const Interval interval : condense(std::move(intervals))) {
    if (interval.empty()) continue;
    for (const TimelineEntry& entry : overlapping(interval)) {
      found.push_back({entry.interval.intersect(interval), entry.segments});
    }
  }
  return found;
}

std::vector<SegmentPart> Timeline::visible_parts(std::vector<Interval> intervals) const {
  std::vector<SegmentPart> parts;
  for (const TimelineEntry& entry : lookup(std::move(intervals))) {
    for (const SegmentPtr& segment : entry.segments) {
      if (!segment->is_tombstone()) parts.push_back({segment, entry.interval});
    }
  }
  return parts;
}

bool Timeline::is_overshadowed(const SegmentRecord& segment) const {
  Instant hidden_until = segment.interval.start;
  for (const TimelineEntry& entry : overlapping(segment.interval)) {
    if (entry.interval.start > hidden_until || entry.version() <= segment.version) return false;
    hidden_until = entry.interval.end;
  }
  return hidden_until >= segment.interval.end;
}

std::unordered_map<const SegmentRecord*, std::vector<Interval>> Timeline::visible_intervals() const {
  std::unordered_map<const SegmentRecord*, std::vector<Interval>> visible;
  for (const TimelineEntry& entry : entries_) {
    for (const SegmentPtr& segment : entry.segments) visible[segment.get()].push_back(entry.interval);
  }
  return visible;
}

}  // namespace ovate
