#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cluster/task_actions.h"

namespace ovate {

enum class LockType : std::uint8_t { Exclusive, Shared, Replace, Append };

/// EXCLUSIVE, SHARED, REPLACE or APPEND.
const char* name_of(LockType type);

struct LockRequest {
  std::string datasource;
  /// The id of ovate's task.
  std::string owner;
  /// Disjoint.
  std::vector<Interval> intervals;
  LockType type = LockType::Exclusive;
  std::int64_t priority = 50;
  /// How long to wait for other tasks.
  std::int64_t timeout_millis = 300'000;
  /// About how many actions the work needs, which decides how long the locks last.
  std::size_t actions = 0;

  /// Takes the type, priority and timeout from a task's context, as Druid does.
  void apply_context(const Value& context, bool append);
};

/// A lock was refused, revoked or ran out before anything was changed, so the work may start again.
class LockLost : public Error {
 public:
  using Error::Error;
};

/// A short `noop` task, in whose name Druid grants locks. They go when this does, or when the task runs out, so a
/// process that dies blocks nobody for long.
class LockHolder {
 public:
  LockHolder(DruidClient& druid, const LockRequest& request, std::int64_t life_millis, const Job& job);
  LockHolder(const LockHolder&) = delete;
  ~LockHolder();

  const TaskActions& actions() const { return actions_; }
  const std::string& id() const { return actions_.task()["id"].as_string(); }

  /// The versions of the locks on the request's intervals, in their order. Throws LockLost.
  std::vector<std::string> lock(const Job& job) const;
  /// Whether Druid still lists locks for this task, none of them revoked.
  bool holds_locks(const Job& job) const;
  /// Throws LockLost once half of its life is gone: Druid would not notice a lock that ends during a commit.
  void check_time_to_spare() const;

 private:
  const LockRequest& request_;
  TaskActions actions_;
  Instant half_life_;
};

/// Calls `work` with a new holder until it throws no LockLost, waiting in between for the tasks that are in the way.
/// Throws LockLost, naming such a task, after the request's timeout.
void with_lock_holder(DruidClient& druid, const LockRequest& request, const Job& job,
                      const std::function<void(const LockHolder&)>& work);

/// Ends the holders of one of ovate's tasks, after which nothing more can be published in their name.
void end_lock_holders(DruidClient& druid, const std::string& datasource, const std::string& owner);

}  // namespace ovate
