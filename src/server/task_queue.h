#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "task/task.h"

namespace ovate {

class Metrics;

/// A task of this server that has not ended.
struct LiveTask {
  LiveTask(Workspace& workspace, Value document, TaskOptions options, Resources resources)
      : task(workspace, std::move(document), std::move(options)), job(std::move(resources)) {}

  Task task;
  Job job;
  const std::vector<Interval> intervals = task.intervals();
  std::atomic<bool> has_started{false};
};

/// Runs tasks side by side, each with an equal share of the memory. Those that touch the same interval of a datasource
/// run in the order of their submission. Thread-safe.
class TaskQueue {
 public:
  TaskQueue(Workspace& workspace, TaskOptions options, std::size_t slots, Metrics& metrics);
  /// Cancels every task, and waits until each has recorded that.
  ~TaskQueue();

  /// Returns the id, once the task is on record. Throws BadRequest, or HttpError if the queue is full or closed.
  std::string submit(Value document);
  /// Null if it has ended, or runs in another process.
  std::shared_ptr<const LiveTask> find(const std::string& id) const;
  /// Oldest first.
  std::vector<std::shared_ptr<const LiveTask>> live() const;
  /// Whether the task was live. One that is waiting ends before this returns.
  bool cancel(const std::string& id);
  void cancel_all();
  /// Takes no more tasks.
  void close();

  const TaskOptions& task_options() const;
  /// One slot's share.
  const Resources& task_resources() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
