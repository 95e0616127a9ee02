#include "cluster/lock_holder.h"

#include <algorithm>
#include <set>

#include "cluster/remote_task.h"

namespace ovate {
namespace {

// A holder takes one of the cluster's task slots for its whole life.
constexpr std::int64_t kShortestLifeMillis = 5'000;
constexpr std::int64_t kLifePerActionMillis = 50;
constexpr int kMostDoublings = 5;

const Value& list_locks() {
  static const Value action = Value::object({{"type", "lockList"}});
  return action;
}

Value noop_task(const LockRequest& request, std::int64_t life_millis) {
  // A group of its own, since Druid cannot publish under a REPLACE lock that two tasks share.
  const std::string id = RemoteTask::new_id(request.owner);
  return Value::object({{"type", "noop"},
                        {"id", id},
                        {"groupId", id},
                        {"dataSource", request.datasource},
                        {"runTime", life_millis},
                        {"context", Value::object({{"priority", request.priority}})}});
}

/// The locks in force on the intervals, of at least this priority.
Value::Array active_locks(DruidClient& druid, const std::string& datasource, const std::vector<Interval>& intervals,
                          std::int64_t priority, const Job& job) {
  const Value filter =
      Value::object({{"datasource", datasource}, {"priority", priority}, {"intervals", intervals_to_json(intervals)}});
  const Value reply = druid.call(Service::Overlord, {"/druid/indexer/v1/activeLocks", Value::array({filter})}, job);
  const Value& locks = reply["datasourceToLocks"][datasource];
  return locks.is_array() ? locks.as_array() : Value::Array();
}

bool may_coexist(LockType ours, const std::string& theirs) {
  if (theirs == name_of(LockType::Append)) return ours == LockType::Append || ours == LockType::Replace;
  if (theirs == name_of(LockType::Replace)) return ours == LockType::Append;
  return theirs == name_of(LockType::Shared) && ours == LockType::Shared;
}

std::optional<std::string> obstacle(DruidClient& druid, const LockRequest& request, const Job& job) {
  for (const Value& lock : active_locks(druid, request.datasource, request.intervals, request.priority, job)) {
    const std::string& type = lock["type"].as_string();
    if (may_coexist(request.type, type)) continue;
    return text("Druid's task {} holds {} of {} ({} lock, priority {})", lock["groupId"].as_string(),
                lock["interval"].as_string(), request.datasource, type, lock["priority"].as_long());
  }
  return std::nullopt;
}

[[noreturn]] void give_up(const LockRequest& request, std::string_view cause) {
  throw LockLost(
      text("got no lock within {} s, so nothing was changed: {}. Raise taskLockTimeout or priority in the "
           "task's context, or set useConcurrentLocks on both tasks",
           request.timeout_millis / 1000, cause));
}

/// Waits with no task of our own, which would take a slot from the one that we wait for.
void await_free(DruidClient& druid, const LockRequest& request, Instant start, const Job& job) {
  std::string told;
  while (const auto cause = obstacle(druid, request, job)) {
    if (now() - start >= request.timeout_millis) give_up(request, *cause);
    if (std::exchange(told, *cause) != *cause) job.log("waiting: " + *cause);
    job.sleep(poll_pause_seconds(start, 2));
  }
}

}  // namespace

const char* name_of(LockType type) {
  constexpr const char* kNames[] = {"EXCLUSIVE", "SHARED", "REPLACE", "APPEND"};
  return kNames[static_cast<int>(type)];
}

void LockRequest::apply_context(const Value& context, bool append) {
  const JsonReader json(context, "context");
  priority = json["priority"].long_or(priority);
  timeout_millis = json["taskLockTimeout"].long_or(timeout_millis);
  const std::string named = json["taskLockType"].string_or("");
  const LockType concurrent = append ? LockType::Append : LockType::Replace;
  if (json["useConcurrentLocks"].bool_or(false) || named == name_of(concurrent)) {
    type = concurrent;
  } else if (append && (json["useSharedLock"].bool_or(false) || named == name_of(LockType::Shared))) {
    type = LockType::Shared;
  }
}

LockHolder::LockHolder(DruidClient& druid, const LockRequest& request, std::int64_t life_millis, const Job& job)
    : request_(request), actions_(druid, noop_task(request, life_millis)), half_life_(now() + life_millis / 2) {
  RemoteTask(druid, id()).submit(actions_.task(), job);
}

LockHolder::~LockHolder() {
  // The task is left to run out: shutting it down would list it as failed.
  const Job job;
  try {
    const Value locks = actions_.perform(list_locks(), job);
    for (const Value& lock : locks.as_array()) {
      actions_.perform(Value::object({{"type", "lockRelease"}, {"interval", lock["interval"]}}), job);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the locks end with the task.
  }
}

std::vector<std::string> LockHolder::lock(const Job& job) const {
  std::vector<std::string> versions;
  for (const Interval interval : request_.intervals) {
    check_time_to_spare();
    const std::string span = format_interval(interval);
    const Value lock = actions_.perform(
        Value::object({{"type", "lockTryAcquire"}, {"lockType", name_of(request_.type)}, {"interval", span}}), job);
    if (lock.is_null() || lock["revoked"] == Value(true)) throw LockLost(text("another task holds part of {}", span));
    versions.push_back(lock["version"].as_string());
  }
  return versions;
}

bool LockHolder::holds_locks(const Job& job) const {
  const Value locks = actions_.perform(list_locks(), job);
  const auto is_revoked = [](const Value& lock) { return lock["revoked"] == Value(true); };
  return !locks.as_array().empty() && std::ranges::none_of(locks.as_array(), is_revoked);
}

void LockHolder::check_time_to_spare() const {
  if (now() > half_life_) throw LockLost("the Overlord was too slow for the lock to last");
}

void with_lock_holder(DruidClient& druid, const LockRequest& request, const Job& job,
                      const std::function<void(const LockHolder&)>& work) {
  const Instant start = now();
  const auto actions = static_cast<std::int64_t>(request.actions + request.intervals.size());
  for (int attempt = 0;; ++attempt) {
    await_free(druid, request, start, job);
    const std::int64_t scale = std::int64_t{1} << std::min(attempt, kMostDoublings);
    try {
      const LockHolder holder(druid, request, (kShortestLifeMillis + kLifePerActionMillis * actions) * scale, job);
      try {
        return work(holder);
      } catch (const LockLost&) {
        // Left to run out, the long holders of later attempts would fill the cluster's task slots.
        if (attempt > 0) RemoteTask(druid, holder.id()).shut_down();
        throw;
      } catch (const DruidError& error) {
        // Druid answers 500 to a task that has run out.
        if (error.status == 500) holder.check_time_to_spare();
        throw;
      }
    } catch (const LockLost& lost) {
      if (now() - start >= request.timeout_millis) give_up(request, lost.what());
      job.log(text("trying again: {}", lost.what()));
      job.sleep(0.5 * static_cast<double>(scale));
    }
  }
}

void end_lock_holders(DruidClient& druid, const std::string& datasource, const std::string& owner) {
  std::set<std::string> holders;
  for (const Value& lock : active_locks(druid, datasource, {kEternity}, std::numeric_limits<int>::min(), Job())) {
    const std::string& group = lock["groupId"].as_string();
    if (group.substr(0, group.rfind('_') + 1) == RemoteTask::id_prefix(owner)) holders.insert(group);
  }
  for (const std::string& id : holders) RemoteTask(druid, id).shut_down();
}

}  // namespace ovate
