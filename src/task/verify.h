#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "task/workspace.h"

namespace ovate {

struct Verification {
  std::int64_t segments = 0;
  std::int64_t bytes = 0;
  /// Each names the catalog or a segment.
  std::vector<std::string> problems;
};

/// Checks the home's catalog, and the files of the segments of one datasource or all. In a home, that includes the
/// unused ones, which an undo may bring back.
Verification verify_stored(Workspace& workspace, const std::optional<std::string>& datasource, Job& job);

}  // namespace ovate
