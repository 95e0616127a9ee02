#pragma once

#include "export/read_plan.h"
#include "export/record_reader.h"
#include "task/workspace.h"

namespace ovate {

/// A home is read from its deep storage, and so is a cluster whose deep storage the options name.
inline ReadSource read_source(Workspace& workspace) {
  if (!workspace.has_cluster()) return {workspace.catalog(), nullptr, true, workspace.options().store};
  return {workspace.catalog(), &workspace.druid(), !workspace.options().deep_storage.empty(),
          workspace.options().store};
}

inline ReaderOptions reader_options(const WorkspaceOptions& options) {
  return {options.resources, options.credentials, options.http_timeout_seconds, options.store};
}

}  // namespace ovate
