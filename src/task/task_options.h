#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/job.h"

namespace ovate {

class Input;
struct BadRow;
struct BuiltSegments;
struct FieldSelection;
struct RowCounts;
struct SourcePolicy;
struct TaskPlan;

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
  std::function<std::unique_ptr<Input>(const FieldSelection&, Job&)> input;
  /// Takes the place of the build step, for segments that other processes build.
  std::function<BuiltSegments(const TaskPlan&, RowCounts&, const std::function<void(const BadRow&)>&)> build;
  /// Names the upload, where those processes have already built into it.
  std::string upload;
};

}  // namespace ovate
