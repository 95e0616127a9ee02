#pragma once

#include <optional>
#include <string>

#include "cluster/druid_client.h"
#include "server/http.h"

namespace ovate {

/// Passes a request on to one of a cluster's services, once, and streams the reply back. `authorization` is the header
/// to send, if any. Throws HttpError 502 if no reply comes.
Response relay(DruidClient& druid, Service service, const Request& request,
               const std::optional<std::string>& authorization);

}  // namespace ovate
