#include "catalog/cluster_commit.h"

#include <unordered_map>

#include "catalog/cluster_catalog.h"
#include "cluster/lock_holder.h"
#include "cluster/remote_task.h"
#include "time/granularity.h"

namespace ovate {
namespace {

/// An appended segment's load spec names its task. Druid keeps the key and ignores it, so a retry on any machine can
/// see that the rows are there.
constexpr std::string_view kTaskKey = "ovateTask";

LockRequest locks_for(const CommitRequest& request) {
  LockRequest locks{.datasource = request.datasource, .owner = request.task_id};
  locks.intervals = request.touched_intervals();
  locks.actions = request.segments.size();
  locks.apply_context(request.context, request.append);
  return locks;
}

/// A granularity of which `chunk` is a bucket, since that is how Druid is told the size of a new chunk.
Value granularity_of(Interval chunk) {
  for (const char* name : {"all", "year", "quarter", "month", "week", "day", "hour"}) {
    if (Granularity::named(name).value_or(Granularity()).bucket(chunk.start) == chunk) return name;
  }
  const std::string period = text("PT{}S", (chunk.end - chunk.start) / 1000);
  return Value::object({{"type", "period"}, {"period", period}, {"origin", format_instant(chunk.start)}});
}

const char* publish_action(LockType type) {
  if (type == LockType::Replace) return "segmentTransactionalReplace";
  return type == LockType::Append ? "segmentTransactionalAppend" : "segmentTransactionalInsert";
}

using Ids = std::vector<std::string>;

Ids sorted_ids(const std::vector<SegmentRecord>& segments) {
  Ids ids = ids_of(segments);
  std::ranges::sort(ids);
  return ids;
}

/// One try at a commit, in the name of one lock holder.
class Attempt {
 public:
  Attempt(DruidClient& druid, const CommitRequest& request, const LockRequest& locks, const LockHolder& holder,
          Job& job)
      : druid_(druid), request_(request), locks_(locks), holder_(holder), actions_(holder.actions()), job_(job) {}

  Publication run() const {
    const bool races_appends = locks_.type == LockType::Replace;
    const auto before_lock = races_appends ? sorted_ids(used_segments(job_)) : Ids();
    // Allocation takes an APPEND lock for each chunk. One wider lock would shut out tasks that replace a part of it.
    const auto versions = locks_.type == LockType::Append ? std::vector{format_instant(now())} : holder_.lock(job_);
    const std::vector<SegmentRecord> used = used_segments(job_);
    // Druid carries over what is appended under the lock, and resolve_commit what came before. None may be both.
    if (races_appends && sorted_ids(used) != before_lock) throw LockLost("rows arrived just as the lock was taken");
    if (request_.append) {
      if (auto earlier = earlier_publication(used)) return *earlier;
    }
    const Timeline stored(used);
    Publication publication = resolve_commit(request_, stored, std::ranges::min(versions));
    publication.version = std::ranges::max(versions);
    for (std::size_t index = 0; index < publication.added.size(); ++index) {
      SegmentRecord& segment = publication.added[index];
      if (request_.append) segment.load_spec.set(kTaskKey, request_.task_id);
      const bool has_chunk_to_itself =
          locks_.type == LockType::Exclusive && stored.overlapping(segment.interval).empty();
      if (request_.append && !has_chunk_to_itself) {
        allocate(segment, request_.segments[index].interval, index);
      } else {
        segment.version = versions[lock_around(segment.interval)];
      }
    }
    if (!publication.added.empty()) publish(publication, used);
    return publication;
  }

 private:
  /// Not in the holder's name: Druid would leave out what was appended under its REPLACE lock.
  std::vector<SegmentRecord> used_segments(const Job& job) const {
    return TaskActions(druid_, locks_.datasource).used_segments(locks_.intervals, job);
  }

  std::size_t lock_around(Interval chunk) const {
    return std::ranges::upper_bound(locks_.intervals, chunk.start, {}, &Interval::end) - locks_.intervals.begin();
  }

  std::optional<Publication> earlier_publication(const std::vector<SegmentRecord>& used) const {
    if (auto segments = appended_by(request_.task_id, used); !segments.empty()) {
      job_.warn(text("the task {} has published its rows before, so they are not added again", request_.task_id));
      const std::string version = std::ranges::max(segments, {}, &SegmentRecord::version).version;
      return Publication{request_.task_id, request_.datasource, version, std::move(segments)};
    }
    Interval hull{locks_.intervals.front().start, locks_.intervals.back().end};
    for (const SegmentRecord& segment : used) hull = hull.hull(segment.interval);
    if (!appended_by(request_.task_id, actions_.unused_segments(hull, job_)).empty()) {
      fail(
          "the task {} has published its rows before. They have since been compacted, replaced or withdrawn; to add "
          "them again, give the task a new id",
          request_.task_id);
    }
    return std::nullopt;
  }

  /// Druid alone knows which partition numbers other tasks have been promised.
  void allocate(SegmentRecord& segment, Interval rows, std::size_t number) const {
    holder_.check_time_to_spare();
    const Value reply =
        actions_.perform(Value::object({{"type", "segmentAllocate"},
                                        {"dataSource", segment.datasource},
                                        {"timestamp", format_instant(rows.start)},
                                        {"queryGranularity", "none"},
                                        {"preferredSegmentGranularity", granularity_of(segment.interval)},
                                        {"sequenceName", text("{}_{}", holder_.id(), number)},
                                        {"skipSegmentLineageCheck", true},
                                        {"shardSpecFactory", Value::object({{"type", "numbered"}})},
                                        {"lockGranularity", "TIME_CHUNK"},
                                        {"taskLockType", name_of(locks_.type)}}),
                         job_);
    if (reply.is_null()) throw LockLost(text("Druid allocates no segment in {}", format_interval(segment.interval)));
    const JsonReader id(reply);
    segment.interval = parse_interval(id["interval"].as_string());
    if (!segment.interval.contains(rows)) {
      throw Conflict(text("cannot append the chunk {}: Druid offers only the chunk {}, so nothing was published",
                          format_interval(rows), format_interval(segment.interval)));
    }
    segment.version = id["version"].as_string();
    segment.shard = ShardSpec::from_json(id["shardSpec"]);
  }

  /// Nothing if Druid reports success. A repeat after a lost reply is harmless, since Druid skips ids that it has.
  std::optional<std::string> send(const Publication& publication, const Job& job) const {
    Value action = Value::object({{"type", publish_action(locks_.type)}});
    Value& segments = action.set("segments", Value::array());
    for (const SegmentRecord& segment : publication.added) segments.push_back(segment.to_json());
    try {
      const Value result = actions_.perform(action, job);
      if (result["success"] == Value(true)) return std::nullopt;
      return JsonReader(result)["errorMsg"].string_or("no cause given");
    } catch (const Error& error) {
      return error.what();
    }
  }

  void publish(const Publication& publication, const std::vector<SegmentRecord>& used) const {
    if (request_.before_publish) request_.before_publish(publication);
    job_.check_cancelled();
    holder_.check_time_to_spare();
    const Job uninterrupted;
    const std::optional<std::string> refusal = send(publication, uninterrupted);
    bool lost_lock = false;
    try {
      std::vector<SegmentRecord> found = published_part(publication, actions_, uninterrupted);
      if (refusal && found.empty()) {
        // Druid also refuses if rows were appended under the lock to a chunk that gets neither segment nor tombstone.
        lost_lock = !holder_.holds_locks(uninterrupted) ||
                    (locks_.type == LockType::Replace && sorted_ids(used_segments(uninterrupted)) != sorted_ids(used));
        // A request may still be on its way. Once the holder has ended, it can no longer succeed.
        RemoteTask(druid_, holder_.id()).shut_down();
        found = published_part(publication, actions_, uninterrupted);
      }
      if (found.size() == publication.added.size()) return;
      mark_segments(druid_, found, false, uninterrupted);
      lost_lock = lost_lock && found.empty();
    } catch (const Error& error) {
      throw UnknownOutcome(
          text("cannot tell whether the segments were published: {}. Their files are kept, and the next task from this "
               "home finds out",
               error.what()));
    }
    if (lost_lock) throw LockLost("another task got in the way of the publish");
    if (refusal) fail("Druid did not publish the segments: {}", *refusal);
    throw Conflict("Druid kept other segments under some of the new ids, so the rest were withdrawn. Run it again");
  }

  DruidClient& druid_;
  const CommitRequest& request_;
  const LockRequest& locks_;
  const LockHolder& holder_;
  const TaskActions& actions_;
  Job& job_;
};

}  // namespace

std::vector<SegmentRecord> appended_by(const std::string& task_id, std::vector<SegmentRecord> segments) {
  const Value id(task_id);
  std::erase_if(segments, [&](const SegmentRecord& segment) { return segment.load_spec[kTaskKey] != id; });
  return segments;
}

std::vector<SegmentRecord> published_part(const Publication& publication, const TaskActions& actions, const Job& job) {
  std::unordered_map<std::string, std::string> files;
  for (const SegmentRecord& segment : publication.added) files[segment.id()] = fingerprint(segment);
  std::vector<SegmentRecord> found = actions.find(ids_of(publication.added), job);
  std::erase_if(found, [&](const SegmentRecord& segment) { return files[segment.id()] != fingerprint(segment); });
  return found;
}

Publication commit_to_cluster(DruidClient& druid, const CommitRequest& request, Job& job) {
  const LockRequest locks = locks_for(request);
  Publication publication{request.task_id, request.datasource};
  if (locks.intervals.empty()) return publication;
  with_lock_holder(druid, locks, job,
                   [&](const LockHolder& holder) { publication = Attempt(druid, request, locks, holder, job).run(); });
  return publication;
}

}  // namespace ovate
