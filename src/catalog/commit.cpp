#include "catalog/commit.h"

#include <map>
#include <set>
#include <unordered_set>

#include "base/json.h"

namespace ovate {
namespace {

std::vector<Interval> chunks_of(std::span<const SegmentRecord> segments) {
  std::vector<Interval> chunks;
  for (const SegmentRecord& segment : segments) chunks.push_back(segment.interval);
  return condense(std::move(chunks));
}

SegmentRecord tombstone(const std::string& datasource, Interval chunk) {
  return {.datasource = datasource,
          .interval = chunk,
          .shard = {.kind = ShardSpec::Kind::Tombstone},
          .load_spec = Value::object({{"type", "tombstone"}}),
          .bytes = 1};
}

void number_appended(std::vector<SegmentRecord>& segments, const Timeline& stored, const std::string& version,
                     std::span<const SegmentRecord> unused) {
  std::map<std::pair<Interval, std::string_view>, std::int32_t> next_partition;
  const auto reserve = [&](const SegmentRecord& taken) {
    std::int32_t& next = next_partition[{taken.interval, taken.version}];
    next = std::max(next, taken.shard.partition + 1);
  };
  for (const SegmentPtr& segment : stored.segments()) reserve(*segment);
  for (const SegmentRecord& segment : unused) reserve(segment);

  for (SegmentRecord& segment : segments) {
    const auto entries = stored.overlapping(segment.interval);
    if (!entries.empty() && !entries.front().interval.contains(segment.interval)) {
      throw Conflict(text("cannot append the chunk {}: another task has stored the chunk {} meanwhile. Run it again",
                          format_interval(segment.interval), format_interval(entries.front().chunk())));
    }
    const SegmentRecord* joined = entries.empty() ? nullptr : entries.front().segments.front().get();
    const std::string& joined_version = joined != nullptr ? joined->version : version;
    if (joined != nullptr) segment.interval = joined->interval;
    segment.version = joined_version;
    segment.shard = {.partition = next_partition[{segment.interval, joined_version}]++,
                     .core_partitions = joined != nullptr ? joined->shard.core_partitions : 0};
  }
}

bool is_endless(Interval interval) { return interval.start <= kMinInstant || interval.end >= kMaxInstant; }

/// The chunks that are to be emptied and hold something, each once. Endless time, as under a segment of granularity
/// ALL, is one chunk before the `filled` ones and one after.
std::set<Interval> occupied_chunks(const CommitRequest& request, const Timeline& stored,
                                   const std::vector<Interval>& filled) {
  constexpr std::size_t kMaxChunks = 1'000'000;
  std::set<Interval> chunks;
  for (const Interval dropped : request.dropped) {
    for (const TimelineEntry& entry : stored.overlapping(dropped)) {
      if (!request.chunk_granularity) {
        chunks.insert(dropped);
        continue;
      }
      const Granularity& granularity = *request.chunk_granularity;
      for (Interval rest : outside(entry.interval.intersect(dropped), filled)) {
        if (is_endless(rest)) chunks.insert(granularity.widen(std::exchange(rest, {})));
        while (!rest.empty()) {
          rest.start = chunks.insert(granularity.bucket(rest.start)).first->end;
          if (chunks.size() > kMaxChunks) {
            fail("dropExisting would need more than {} tombstones. Choose a coarser segmentGranularity", kMaxChunks);
          }
        }
      }
    }
  }
  return chunks;
}

void add_tombstones(const CommitRequest& request, const Timeline& stored, std::vector<SegmentRecord>& segments) {
  const std::vector<Interval> filled = chunks_of(segments);
  for (const Interval chunk : occupied_chunks(request, stored, filled)) {
    if (outside(chunk, filled) == std::vector{chunk}) segments.push_back(tombstone(request.datasource, chunk));
  }
}

void check_within_intervals(const CommitRequest& request, const Timeline& stored,
                            std::span<const SegmentRecord> added) {
  const std::vector<Interval> stated = condense(request.intervals);
  for (const SegmentRecord& segment : added) {
    if (segment.shard.partition != 0) continue;
    for (const SegmentPart& part : stored.visible_parts(outside(segment.interval, stated))) {
      if (request.holds_rows && !request.holds_rows(part)) continue;
      fail(
          "the new chunk {} is wider than the spec's intervals, and would hide the rows stored in {}. Widen the "
          "intervals to replace those too, or choose a finer segmentGranularity",
          format_interval(segment.interval), format_interval(part.interval));
    }
  }
}

[[noreturn]] void conflict_in(Interval changed) {
  throw Conflict(text("another task changed {} while this one was running, so nothing was published. Run it again",
                      format_interval(changed)));
}

/// What shows within `hidden` now and did not in `seen`. Throws Conflict for any change but an append.
std::vector<SegmentPtr> appended_since(const Timeline& seen, const Timeline& stored,
                                       const std::vector<Interval>& hidden) {
  std::set<std::pair<Interval, std::string>> missing;
  for (const SegmentPart& part : seen.visible_parts(hidden)) missing.emplace(part.interval, fingerprint(*part.segment));
  std::vector<SegmentPtr> appended;
  for (const SegmentPart& part : stored.visible_parts(hidden)) {
    if (missing.erase({part.interval, fingerprint(*part.segment)}) > 0) continue;
    const ShardSpec& shard = part.segment->shard;
    if (!part.is_whole() || shard.partition < shard.core_partitions) conflict_in(part.interval);
    appended.push_back(part.segment);
  }
  if (!missing.empty()) conflict_in(missing.begin()->first);
  return appended;
}

/// Adds the segments to the new chunks, as if they had been appended after the overwrite.
void carry_over(const std::vector<SegmentPtr>& appended, const CommitRequest& request,
                std::vector<SegmentRecord>& added) {
  std::map<Interval, ShardSpec> next_shard;
  for (const SegmentRecord& segment : added) {
    ShardSpec& next = next_shard[segment.interval];
    next = {.partition = next.partition + 1, .core_partitions = segment.shard.core_partitions};
  }
  for (const SegmentPtr& segment : appended) {
    const auto later = next_shard.upper_bound({segment->interval.start, kMaxInstant});
    if (later == next_shard.begin()) conflict_in(segment->interval);
    const auto around = std::prev(later);
    if (!around->first.contains(segment->interval)) conflict_in(segment->interval);
    SegmentRecord& copy = added.emplace_back(*segment);
    copy.interval = around->first;
    copy.shard = around->second;
    ++around->second.partition;
    if (request.copy_files) copy.load_spec = request.copy_files(*segment, copy.interval);
  }
}

std::vector<SegmentPart> parts_hidden_by(const std::string& version, const Timeline& stored,
                                         const std::vector<Interval>& hidden) {
  std::vector<SegmentPart> parts;
  for (const TimelineEntry& entry : stored.lookup(hidden)) {
    if (entry.version() >= version) {
      throw Conflict(text("the stored version {} of {} is not below the new version {}, which would never be visible",
                          entry.version(), format_interval(entry.chunk()), version));
    }
    for (const SegmentPtr& segment : entry.segments) parts.push_back({segment, entry.interval});
  }
  return parts;
}

bool shows(const Timeline& timeline, const SegmentPart& part) {
  const auto entries = timeline.overlapping(part.interval);
  return !entries.empty() && entries.front().interval.contains(part.interval) &&
         entries.front().chunk() == part.segment->interval && entries.front().version() == part.segment->version;
}

}  // namespace

Publication Publication::from_json(const JsonReader& json) {
  Publication publication{json["taskId"].as_string(), json["dataSource"].as_string(), json["version"].as_string()};
  for (const JsonReader& item : json["added"].items()) publication.added.push_back(SegmentRecord::from_json(item));
  for (const JsonReader& item : json["replaced"].items()) publication.replaced.push_back(SegmentPart::from_json(item));
  return publication;
}

Value Publication::to_json() const {
  Value json = Value::object({{"taskId", task_id}, {"dataSource", datasource}, {"version", version}});
  Value& segments = json.set("added", Value::array());
  for (const SegmentRecord& segment : added) segments.push_back(segment.to_json(true));
  Value& parts = json.set("replaced", Value::array());
  for (const SegmentPart& part : replaced) parts.push_back(part.to_json());
  return json;
}

std::vector<Interval> CommitRequest::touched_intervals() const {
  std::vector<Interval> touched = chunks_of(segments);
  for (const Interval interval : dropped)
    touched.push_back(chunk_granularity ? chunk_granularity->widen(interval) : interval);
  return condense(std::move(touched));
}

std::vector<Interval> outside(Interval interval, std::span<const Interval> bounds) {
  std::vector<Interval> rest;
  auto bound = std::ranges::upper_bound(bounds, interval.start, {}, &Interval::end);
  for (; bound != bounds.end() && bound->start < interval.end; ++bound) {
    if (interval.start < bound->start) rest.push_back({interval.start, bound->start});
    interval.start = bound->end;
  }
  if (!interval.empty()) rest.push_back(interval);
  return rest;
}

bool is_endless_tombstone(const SegmentRecord& segment) {
  return segment.is_tombstone() && is_endless(segment.interval);
}

std::string fingerprint(const SegmentRecord& segment) {
  if (segment.is_tombstone() || !segment.load_spec.is_object()) return segment.id();
  // Druid may hand a load spec back with its keys in another order.
  Value load_spec = segment.load_spec;
  std::ranges::sort(load_spec.as_object(), {}, [](const auto& member) -> auto& { return member.first; });
  return to_json(load_spec);
}

Publication resolve_commit(const CommitRequest& request, const Timeline& stored, const std::string& version,
                           std::span<const SegmentRecord> unused) {
  Publication publication{request.task_id, request.datasource, version, request.segments};
  if (request.append) {
    number_appended(publication.added, stored, version, unused);
    return publication;
  }
  add_tombstones(request, stored, publication.added);
  const std::vector<Interval> hidden = chunks_of(publication.added);
  if (!request.intervals.empty()) check_within_intervals(request, stored, publication.added);
  if (request.seen) carry_over(appended_since(*request.seen, stored, hidden), request, publication.added);
  for (SegmentRecord& segment : publication.added) segment.version = version;
  publication.replaced = parts_hidden_by(version, stored, hidden);
  return publication;
}

void check_undo(const Publication& publication, const Timeline& stored, std::span<const SegmentRecord> still_known) {
  const auto cannot = [&](const std::string& reason) { fail("cannot undo {}: {}", publication.task_id, reason); };
  const std::vector<Interval> chunks = chunks_of(publication.added);
  std::unordered_set<std::string> added;
  for (const SegmentRecord& segment : publication.added) added.insert(fingerprint(segment));
  std::unordered_set<std::string> unused = added;

  std::vector<SegmentPtr> remaining;
  for (const SegmentPtr& segment : stored.segments()) {
    if (segment->version > publication.version &&
        outside(segment->interval, chunks) != std::vector{segment->interval}) {
      cannot(text("a later task has replaced {}. Undo that one first", format_interval(segment->interval)));
    }
    if (unused.erase(fingerprint(*segment)) == 0) remaining.push_back(segment);
  }
  for (const SegmentRecord& segment : publication.added) {
    if (is_endless_tombstone(segment)) unused.erase(fingerprint(segment));
  }
  if (!unused.empty()) cannot("its segments are no longer in use. It may have been undone already");

  std::unordered_set<std::string> known;
  for (const SegmentRecord& segment : still_known) known.insert(fingerprint(segment));
  for (const SegmentPart& part : publication.replaced) {
    if (!known.contains(fingerprint(*part.segment))) {
      cannot(text("a kill task has removed the segment {}, which it replaced", part.segment->id()));
    }
    remaining.push_back(part.segment);
  }

  const Timeline undone(std::move(remaining));
  for (const SegmentPart& part : publication.replaced) {
    if (!shows(undone, part)) cannot(text("rows appended later to {} would be lost", format_interval(part.interval)));
  }
  for (const SegmentPart& part : stored.visible_parts(chunks)) {
    if (!added.contains(fingerprint(*part.segment)) && !shows(undone, part)) {
      cannot(text("rows appended later to {} would be lost", format_interval(part.interval)));
    }
  }
}

}  // namespace ovate
