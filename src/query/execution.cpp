#include "query/execution.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "deep_storage/segment_cache.h"

namespace ovate {
namespace {

SegmentPtr find_pinned(const Timeline& timeline, const PinnedSegment& pinned, const std::string& datasource) {
  for (const SegmentPtr& segment : timeline.segments()) {
    if (segment->shard.partition == pinned.partition && segment->interval.contains(pinned.interval) &&
        segment->version == pinned.version) {
      return segment;
    }
  }
  // Druid's Broker would leave it out with no sign.
  fail("{} has no used segment for {} of version {}, partition {}", datasource, format_interval(pinned.interval),
       pinned.version, pinned.partition);
}

}  // namespace

std::vector<SegmentPart> parts_of(const Query& query, const QuerySource& source) {
  std::vector<SegmentPart> parts;
  for (const std::string& datasource : query.datasources) {
    const auto timeline = source.timeline(datasource);
    if (!query.plan->pinned) {
      for (SegmentPart& part : timeline->visible_parts(query.plan->intervals)) parts.push_back(std::move(part));
      continue;
    }
    for (const PinnedSegment& pinned : *query.plan->pinned) {
      SegmentPtr segment = find_pinned(*timeline, pinned, datasource);
      if (!segment->is_tombstone()) parts.push_back({std::move(segment), pinned.interval});
    }
  }
  std::ranges::stable_sort(parts, {}, [](const SegmentPart& part) { return part.interval.start; });
  return parts;
}

std::vector<std::string> listed_columns(const SegmentReader& segment) {
  std::vector<std::string> names;
  if (!segment.is_sorted_by_time()) {
    for (const JsonReader& key : JsonReader(segment.metadata())["ordering"].items()) {
      if (segment.find(key["columnName"].as_string()) != nullptr) names.push_back(key["columnName"].as_string());
    }
  }
  const std::set<std::string> sorted_by(names.begin(), names.end());
  for (const ColumnInfo& column : segment.columns()) {
    if (!sorted_by.contains(column.name)) names.push_back(column.name);
  }
  return names;
}

Execution::Execution(const Query& query, const QuerySource& source, Job& job)
    : plan(*query.plan), job(job), parts(parts_of(query, source)), segments_(source.segments), started_(now()) {}

void Execution::check() const {
  job.check_cancelled();
  if (plan.timeout_millis > 0 && now() - started_ > plan.timeout_millis) {
    throw QueryTimeout(text("the query timed out after {} ms", plan.timeout_millis));
  }
}

std::shared_ptr<const SegmentReader> Execution::open_segment(const SegmentPart& part) const {
  check();
  return segments_.open(*part.segment, job);
}

PartReaderPtr Execution::open(const SegmentPart& part) const {
  return std::make_shared<PartReader>(plan, open_segment(part), part.interval);
}

std::vector<PartReaderPtr> Execution::open_some(std::size_t first) const {
  std::vector<PartReaderPtr> readers(std::min(parts.size() - first, 4 * job.resources.threads));
  parallel_for(readers.size(), [&](std::size_t index) { readers[index] = open(parts[first + index]); });
  return readers;
}

}  // namespace ovate
