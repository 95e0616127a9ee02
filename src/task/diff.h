#pragma once

#include <string>
#include <vector>

#include "task/workspace.h"

namespace ovate {

struct DiffRequest {
  std::string left;
  std::string right;
  /// None means all of time.
  std::vector<Interval> intervals;
  std::vector<std::string> ignored_columns;
};

/// Reads every row of two datasources, and compares them:
///
///     same         whether nothing differs
///     dataSources  [left, right]
///     schema       [{column, types: [left, right]}], for the columns that differ; null for a missing one
///     chunks       [{interval, same, rows: [left, right], columns: [{column, checksums: [left, right], hint}]}]
///
/// A chunk lists only the columns that differ. Chunks that overlap, as a month and its days do, count as one.
Value diff_datasources(Workspace& workspace, const DiffRequest& request, Job& job);

}  // namespace ovate
