#include "task/workspace.h"

#include "task/cluster_target.h"

namespace ovate {

Workspace::Workspace(WorkspaceOptions options)
    : options_(std::move(options)), home_(options_.home), segments_(options_.resources.temp_dir, options_.store) {
  // The home finds a cluster's records by this text.
  while (options_.cluster.ends_with('/')) options_.cluster.pop_back();
  if (has_cluster()) cluster_ = std::make_unique<ClusterTarget>(options_, home_);
}

Workspace::~Workspace() = default;

Catalog& Workspace::catalog() { return cluster_ ? static_cast<Catalog&>(cluster_->catalog()) : home_; }

DruidClient& Workspace::druid() {
  OVATE_CHECK(cluster_ != nullptr);
  return cluster_->druid();
}

DeepStorage Workspace::deep_storage(const std::string& datasource, const Value& task, Job& job) {
  if (cluster_) return cluster_->prepare(datasource, task, job);
  return DeepStorage(options_.deep_storage.empty() ? home_.folder() + "/segments" : options_.deep_storage,
                     options_.store);
}

}  // namespace ovate
