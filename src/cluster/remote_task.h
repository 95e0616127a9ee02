#pragma once

#include <string>

#include "cluster/druid_client.h"

namespace ovate {

/// Druid refused a task, or it ended without success.
class TaskFailed : public Error {
 public:
  using Error::Error;
};

/// A task that a cluster runs. It has an id of our own, so submitting it twice runs it once.
class RemoteTask {
 public:
  RemoteTask(DruidClient& druid, std::string id) : druid_(druid), id_(std::move(id)) {}

  /// An id that Druid takes and no other task has: ovate_LABEL_RANDOM.
  static std::string new_id(std::string_view label);
  /// What all ids with this label start with.
  static std::string id_prefix(std::string_view label);

  const std::string& id() const { return id_; }
  /// Gives `spec` this task's id.
  void submit(Value spec, const Job& job) const;
  /// Submits it and waits for its success, riding out an Overlord that is away for some minutes. Throws TaskFailed with
  /// Druid's own cause, or Cancelled once the task is shut down. After any other Error the task may still be running.
  void run(Value spec, const Job& job) const;
  /// Returns its last status once it has ended, or null if Druid does not know it. No job can cancel this.
  Value shut_down() const;
  /// Null if there is none.
  Value report(const Job& job) const;

 private:
  std::string path(std::string_view tail) const;
  Value status(const Job& job) const;
  Value await_end(const Job& job) const;
  std::string failure_cause(const Value& status, const Job& job) const;

  DruidClient& druid_;
  std::string id_;
};

/// How long to pause in a wait that began at `start`, in milliseconds since 1970: briefly at first, later up to `most`.
double poll_pause_seconds(std::int64_t start, double most);

}  // namespace ovate
