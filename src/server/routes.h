#pragma once

#include <atomic>

#include "server/metrics.h"
#include "server/router.h"
#include "server/running_jobs.h"
#include "server/task_queue.h"

namespace ovate {

/// What the routes share. It outlives every request.
struct Services {
  Services(Workspace& workspace, TaskOptions options, std::size_t task_slots)
      : workspace(workspace), tasks(workspace, std::move(options), task_slots, metrics) {}

  Workspace& workspace;
  /// "http" or "https".
  std::string scheme;
  Metrics metrics;
  TaskQueue tasks;
  RunningJobs queries;
  std::atomic<bool> is_draining{false};
};

void add_overlord_routes(Router& router, Services& services);
void add_coordinator_routes(Router& router, Services& services);
void add_broker_routes(Router& router, Services& services);
void add_status_routes(Router& router, Services& services);
void add_console_routes(Router& router, Services& services);

/// Druid's TaskStatusPlus. `live` is null unless the task is in this server's queue.
Value task_status(const TaskRecord& record, const LiveTask* live);

}  // namespace ovate
