#pragma once

#include <string>

#include "cluster/druid_client.h"
#include "timeline/timeline.h"

namespace ovate {

/// Checks that the Overlord answers, that its release is one whose internal API ovate knows, and that this user may
/// publish to the datasource. Changes nothing. Throws Error, naming what is missing.
void check_can_publish(DruidClient& druid, const std::string& datasource, bool allow_newer_druid, const Job& job);

/// Checks that the Broker answers, and that this user may read the datasource.
void check_can_await(DruidClient& druid, const std::string& datasource, const Job& job);

struct ClusterStorage {
  /// An absolute path, or an s3, gs or azure URI.
  std::string uri;
  /// The URL of an S3 service that the cluster is set to use in place of Amazon's.
  std::string s3_endpoint;
  /// Druid hides every property with "key" in its name, and so S3's baseKey. `uri` then names only the bucket.
  bool lacks_prefix = false;
};

/// The deep storage that the Overlord's properties name. Throws Error if it hides them, or if ovate cannot write there.
ClusterStorage find_deep_storage(DruidClient& druid, const Job& job);
/// The same, from the properties themselves.
ClusterStorage deep_storage_in(const Value& properties);
/// Completes `bucket_uri`, which ends with a slash, with the prefix under which the newest segment in it lies.
std::optional<std::string> with_prefix_in_use(const std::string& bucket_uri, const Timeline& stored);

}  // namespace ovate
