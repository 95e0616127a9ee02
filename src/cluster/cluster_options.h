#pragma once

#include <optional>
#include <string>

namespace ovate {

/// For HTTP Basic.
struct Credentials {
  std::string user;
  std::string password;

  /// PREFIX_USER with PREFIX_PASSWORD, or else with the first line of PREFIX_PASSWORD_FILE. Throws BadRequest if only
  /// half is given.
  static std::optional<Credentials> from_environment(const std::string& prefix = "OVATE");
};

/// How to reach a Druid.
struct ClusterOptions {
  /// A Router or an Overlord. For reading, a Broker will do.
  std::string url;
  /// Empty to ask the cluster.
  std::string broker;
  /// Absent to take them from the environment.
  std::optional<Credentials> credentials;
  /// How long one request may go without an answer.
  double timeout_seconds = 300;
};

}  // namespace ovate
