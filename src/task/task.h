#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "task/workspace.h"

namespace ovate {

class Input;
struct RowCounts;
struct SourcePolicy;
struct TaskSpec;

/// What the caller adds to a spec.
struct TaskOptions {
  /// Loads under this name, not the spec's.
  std::optional<std::string> datasource;
  /// For a spec that sets no limit of its own.
  std::optional<std::int64_t> max_parse_exceptions;
  bool keep_rejects = true;
  /// What the spec may read. Null allows whatever the process can.
  std::shared_ptr<const SourcePolicy> policy;
  /// Takes the place of the spec's input source.
  std::shared_ptr<Input> input;
};

struct TaskOutcome {
  enum class Status : std::uint8_t { Success, Failed, BadRequest, Cancelled };

  Status status = Status::Success;
  std::string error;
  double seconds = 0;
  Publication publication;
  /// What a kill task removed.
  std::vector<SegmentRecord> killed;
  /// Empty unless rows were skipped and kept.
  std::string rejects_file;

  bool succeeded() const { return status == Status::Success; }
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
