#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "spec/task_spec.h"
#include "task/task_options.h"
#include "task/workspace.h"

namespace ovate {

/// The first of a task's three steps, plan, build and commit: everything that the others need to know of the catalog.
struct TaskPlan {
  /// Reads the spec, and throws BadRequest if it is wrong.
  TaskPlan(Value document, const TaskOptions& options);

  /// As it came, secrets and all.
  Value document;
  TaskSpec spec;
  /// For an append: where each stored chunk shows.
  std::vector<Interval> existing_chunks;
  /// The datasources that the task reads, as they were when it was planned.
  std::map<std::string, std::shared_ptr<const Timeline>> timelines;
  /// Where the segments go.
  std::string deep_storage;
  std::string upload;

  /// Fills `existing_chunks` and `timelines`. Writes nothing.
  void consult(Catalog& catalog);

  /// For a build in another process, which brings its own `input` and `policy`.
  static TaskPlan from_json(const JsonReader& json, TaskOptions options);
  Value to_json() const;
};

/// What a planned task ingests: an index task itself, or a re-indexing for each schema among the chunks that a compact
/// task finds, which reads their segments' headers. None for a kill task.
std::vector<IndexTask> index_steps(const TaskPlan& plan, SegmentCache& segments, const Job& job);

/// The rows of one of those steps. `plan`, `segments` and `job` must outlive them.
std::unique_ptr<Input> open_step_input(const IndexTask& step, const TaskPlan& plan, const TaskOptions& options,
                                       SegmentCache& segments, Job& job);

}  // namespace ovate
