#include "task/workspace.h"

namespace ovate {

struct Workspace::Cluster {};

Workspace::Workspace(WorkspaceOptions options)
    : options_(std::move(options)), home_(options_.home), segments_(options_.resources.temp_dir, options_.store) {}

Workspace::~Workspace() = default;

Catalog& Workspace::catalog() { return home_; }

DeepStorage Workspace::deep_storage(const std::string& /*datasource*/, Job& /*job*/) {
  return DeepStorage(options_.deep_storage.empty() ? home_.folder() + "/segments" : options_.deep_storage,
                     options_.store);
}

}  // namespace ovate
