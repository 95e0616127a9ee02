#pragma once

#include "catalog/catalog.h"
#include "cluster/druid_client.h"

namespace ovate {

/// The cluster fell out of reach during a publish, which may or may not have happened. Its files must stay.
class UnknownOutcome : public Error {
 public:
  using Error::Error;
};

/// A real Druid's metadata store, through its Overlord and under its locks.
class ClusterCatalog final : public Catalog {
 public:
  ClusterCatalog(DruidClient& druid, bool wait_until_served) : druid_(druid), wait_until_served_(wait_until_served) {}

  std::vector<std::string> datasources() override;
  /// A user who may only read gets the Coordinator's view, which lags by its polling period.
  std::shared_ptr<const Timeline> timeline(const std::string& datasource) override;
  std::vector<SegmentRecord> find(const std::string& datasource, const std::vector<std::string>& ids) override;
  /// After any exception but UnknownOutcome, nothing is published. An append whose task id has published before adds
  /// nothing, and returns that earlier publication.
  Publication commit(const CommitRequest& request, Job& job) override;
  void await_served(const Publication& publication, Job& job) override;
  void undo(const Publication& publication, Job& job) override;
  /// Runs Druid's own kill task, which knows the files that segments share, so `remove_files` is not called.
  std::vector<SegmentRecord> kill(const KillRequest& request, const RemoveFiles& remove_files, Job& job) override;

 private:
  DruidClient& druid_;
  bool wait_until_served_;
};

}  // namespace ovate
