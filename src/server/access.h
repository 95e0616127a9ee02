#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/cluster_options.h"
#include "server/http.h"

namespace ovate {

/// Who may talk to the server.
struct AccessRules {
  std::optional<Credentials> credentials;
  /// What a Host header may name, besides this machine's loopback. With credentials and no names, anything: a page
  /// that points its own name at the server has no password for it.
  std::vector<std::string> server_names;

  /// The answer to a request that may not pass.
  std::optional<Response> refusal(const Request& request) const;
};

/// For localhost, and for an IPv4 or IPv6 address.
bool is_loopback(std::string_view host);

}  // namespace ovate
