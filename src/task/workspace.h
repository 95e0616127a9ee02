#pragma once

#include <memory>
#include <string>

#include "base/job.h"
#include "catalog/home.h"
#include "cluster/cluster_options.h"
#include "deep_storage/deep_storage.h"
#include "deep_storage/segment_cache.h"

namespace ovate {

class ClusterTarget;
class DruidClient;

/// The options that every command shares.
struct WorkspaceOptions {
  std::string home = "ovate-data";
  /// A real Druid's Router or Overlord. Empty for the home's own catalog.
  std::string cluster;
  std::string broker;
  /// Empty for the home's `segments` folder, or for what the cluster says that it uses.
  std::string deep_storage;
  /// How to reach an object store that holds segments.
  StoreOptions store;
  Resources resources;

  /// For a cluster: whether a task ends only once the Broker serves its rows.
  bool wait_until_served = true;
  /// Whether to publish to a Druid that is newer than those checked.
  bool allow_newer_druid = false;
  /// Absent, they come from the environment.
  std::optional<Credentials> credentials;
  double http_timeout_seconds = 300;

  ClusterOptions cluster_options() const { return {cluster, broker, credentials, http_timeout_seconds}; }
};

/// Where tasks publish and queries read: a home, and perhaps a cluster. Opening one is instant, and creates nothing.
/// Thread-safe.
class Workspace {
 public:
  explicit Workspace(WorkspaceOptions options);
  ~Workspace();

  const WorkspaceOptions& options() const { return options_; }
  bool has_cluster() const { return !options_.cluster.empty(); }

  Home& home() { return home_; }
  /// The cluster's, or else the home.
  Catalog& catalog();
  /// Only for a workspace that has a cluster.
  DruidClient& druid();
  SegmentCache& segments() { return segments_; }
  /// Where the segments of a task go. For a cluster, it first checks reach, rights and storage, and names what is
  /// missing, and refuses a blind retry of an append.
  DeepStorage deep_storage(const std::string& datasource, const Value& task, Job& job);

 private:
  WorkspaceOptions options_;
  Home home_;
  SegmentCache segments_;
  std::unique_ptr<ClusterTarget> cluster_;
};

}  // namespace ovate
