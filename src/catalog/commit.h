#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "time/granularity.h"
#include "timeline/timeline.h"

namespace ovate {

/// Another writer got in the way, and nothing was changed. Running the task again may well succeed.
class Conflict : public Error {
 public:
  using Error::Error;
};

/// What one commit changed: enough to report it, to tell whether it happened, and to undo it.
struct Publication {
  std::string task_id;
  std::string datasource;
  /// The lock's version, which tells later segments from earlier ones.
  std::string version;
  /// With their versions and partition numbers. Includes tombstones.
  std::vector<SegmentRecord> added;
  /// What was visible before and is hidden now. Includes tombstones.
  std::vector<SegmentPart> replaced;

  static Publication from_json(const JsonReader& json);
  Value to_json() const;
};

struct CommitRequest {
  std::string task_id;
  std::string datasource;
  /// As the build step made them: durable, with no versions. Each chunk's are numbered from 0.
  std::vector<SegmentRecord> segments;
  bool append = false;
  /// As the spec states them. An overwrite hides no stored row outside them. Empty sets no bound.
  std::vector<Interval> intervals;
  /// What to empty: each chunk in here gets a tombstone if it holds data and `segments` has nothing for it.
  std::vector<Interval> dropped;
  /// Absent, each of `dropped` is one chunk.
  std::optional<Granularity> chunk_granularity;
  /// The timeline at the start of a task that reads the datasource that it writes, or has concurrent locks. An
  /// overwrite then keeps the segments that were appended since, and any other change to what it hides is a Conflict.
  std::shared_ptr<const Timeline> seen;
  /// The task's context, for `priority`, `useConcurrentLocks` and `taskLockTimeout`.
  Value context;
  /// An upload that holds nothing but `segments`. The home drops its record in the same step.
  std::string finished_upload;

  /// Whether a part, which the overwrite would hide outside `intervals`, holds rows. Unset, every part does.
  std::function<bool(const SegmentPart&)> holds_rows;
  /// Copies a segment's files for a chunk of the overwrite, and returns their load spec. Unset, they are shared.
  std::function<Value(const SegmentRecord&, Interval chunk)> copy_files;
  /// A catalog outside the home calls this before each attempt to publish, so that the home has a record of it.
  std::function<void(const Publication&)> before_publish;

  /// The intervals that the commit touches, ascending and condensed: what to lock.
  std::vector<Interval> touched_intervals() const;
};

/// The parts of `interval` that none of `bounds` covers. They must be condensed.
std::vector<Interval> outside(Interval interval, std::span<const Interval> bounds);

/// A tombstone without a start or an end. Once nothing lies below it, it is retired, as Druid's Coordinator does: an
/// append would have to join its chunk.
bool is_endless_tombstone(const SegmentRecord& segment);

/// Names a segment's files, whatever id they are published under.
std::string fingerprint(const SegmentRecord& segment);

/// The rules of a commit, for every catalog. Call it under the lock, with the used segments that overlap the touched
/// intervals. An overwrite, and an append to an empty chunk, get `version`; other appends join their chunk's version
/// and take its interval and next partition numbers, skipping those of `unused` segments. `added` starts with the
/// request's segments, in their order.
///
/// Throws Conflict if an append's chunks no longer fit the stored ones, a re-index would hide rows that it has neither
/// read nor can keep, or `version` is not above what it replaces; and Error for an overwrite of rows outside its
/// intervals.
Publication resolve_commit(const CommitRequest& request, const Timeline& stored, const std::string& version,
                           std::span<const SegmentRecord> unused = {});

/// The rules of an undo. Call it under the lock, with the used segments that overlap the publication's, and those of
/// its replaced segments that the catalog still knows. Throws Error if the publication is not in force, if later data
/// would be lost or is in the way, or if a replaced segment has been killed.
void check_undo(const Publication& publication, const Timeline& stored, std::span<const SegmentRecord> still_known);

}  // namespace ovate
