#pragma once

#include <memory>
#include <string>
#include <vector>

#include "task/task_options.h"
#include "task/workspace.h"

namespace ovate {

struct RowCounts;
struct TaskSpec;

struct TaskOutcome {
  enum class Status : std::uint8_t { Success, Failed, BadRequest, Cancelled };

  Status status = Status::Success;
  std::string error;
  double seconds = 0;
  Publication publication;
  /// Whether queries are known to see it.
  bool is_served = false;
  /// What a kill task removed.
  std::vector<SegmentRecord> killed;
  /// Empty unless rows were skipped and kept.
  std::string rejects_file;

  bool succeeded() const { return status == Status::Success; }
  TaskRecord::State state() const { return succeeded() ? TaskRecord::State::Success : TaskRecord::State::Failed; }
};

/// One task, from its spec to its record in the home. The command line, the server and Python all run tasks this way.
class Task {
 public:
  /// Reads the spec, and throws BadRequest if it is wrong. Touches nothing.
  Task(Workspace& workspace, Value document, TaskOptions options = {});
  ~Task();

  const TaskSpec& spec() const;
  const std::string& id() const;
  const std::string& datasource() const;
  /// What it may write or remove: everything, if the spec states no intervals.
  std::vector<Interval> intervals() const;

  /// Records the task as running, and throws BadRequest if its id is taken. `run` does so, if the caller has not.
  void submit();
  /// Plans, builds and commits, with the job's threads, then stores the outcome, report and log in the home. A
  /// failure is an outcome, not an exception, and leaves nothing behind. With a job that is already cancelled, it
  /// only records that. Call it once.
  TaskOutcome run(Job& job);

  /// These three may be called from any thread, before, during and after the run.
  const RowCounts& counts() const;
  /// Druid's task report, with ovate's own section under "ovate".
  Value report() const;
  std::string log() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
