#pragma once

#include <string>

#include "catalog/cluster_catalog.h"
#include "task/workspace.h"

namespace ovate {

/// The part of a workspace that is a real Druid.
class ClusterTarget {
 public:
  /// Sends nothing. `options` and `home` must outlive it.
  ClusterTarget(const WorkspaceOptions& options, Home& home);

  DruidClient& druid() { return druid_; }
  Catalog& catalog() { return catalog_; }
  /// Checks reach, version, rights and storage, settles the publishes that dead tasks left, and returns the storage.
  DeepStorage prepare(const std::string& datasource, const Value& task, Job& job);

 private:
  DeepStorage find_storage(const std::string& datasource, Job& job);
  /// Removes the files that were not published, and returns whether the others are an append's.
  bool settle(const UploadRecord& upload, const Job& job);
  void settle_abandoned(const std::string& datasource, const Value& task, const Job& job);

  const WorkspaceOptions& options_;
  Home& home_;
  DruidClient druid_;
  ClusterCatalog catalog_;
};

}  // namespace ovate
