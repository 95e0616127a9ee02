#pragma once

#include <string>

#include "cluster/druid_client.h"

namespace ovate {

/// Where a service answers: at the client's own URL, as behind a Router, or at an address that the Coordinator or the
/// Broker lists. `broker` is the Broker's URL if the user gave one. Throws Error if there is none.
std::string discover(Service service, DruidClient& druid, const std::string& broker, const Job& job);

}  // namespace ovate
