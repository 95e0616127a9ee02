#pragma once

#include <string>
#include <vector>

#include "server/server.h"

namespace ovate {

/// Makes a server stand in front of its workspace's cluster. It runs the tasks that it can, for `datasources` or, if
/// there are none, for all. Every other task, and all else of Druid's API, goes on to the cluster.
///
/// A server with credentials of its own passes requests on with the workspace's. One without passes on the caller's.
void put_in_front_of_cluster(ServerOptions& options, Workspace& workspace, std::vector<std::string> datasources);

}  // namespace ovate
