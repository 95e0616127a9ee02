#include <sys/resource.h>

#include <algorithm>

#include "base/version.h"
#include "server/routes.h"

namespace ovate {

namespace {

using Names = Router::Names;

std::string gauges(Services& services) {
  Metrics gauges;
  gauges.add("ovate_build_info", {{"version", std::string(version())}});
  const auto tasks = services.tasks.live();
  const auto running = std::ranges::count_if(tasks, [](const auto& live) { return live->has_started.load(); });
  gauges.add("ovate_tasks_running", {}, static_cast<double>(running));
  gauges.add("ovate_tasks_waiting", {}, static_cast<double>(std::ssize(tasks) - running));
  gauges.add("ovate_queries_running", {}, static_cast<double>(services.queries.count()));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  gauges.add("ovate_peak_resident_bytes", {}, static_cast<double>(usage.ru_maxrss) * 1024);
  for (const timeval time : {usage.ru_utime, usage.ru_stime}) {
    gauges.add("process_cpu_seconds_total", {},
               static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6);
  }
  Home& home = services.workspace.home();
  for (const std::string& name : home.datasources()) {
    const auto timeline = home.timeline(name);
    double bytes = 0;
    for (const SegmentPtr& segment : timeline->segments()) bytes += static_cast<double>(segment->bytes);
    gauges.add("ovate_segments", {{"datasource", name}}, static_cast<double>(timeline->segments().size()));
    gauges.add("ovate_segment_bytes", {{"datasource", name}}, bytes);
  }
  return gauges.to_text();
}

Router::Action always(const Value& body) {
  return [response = Response::json(body)](const Request&, const Names&) { return response; };
}

}  // namespace

void add_status_routes(Router& router, Services& services) {
  const Value memory = Value::object({{"maxMemory", services.workspace.options().resources.memory_bytes}});
  router.add("GET", "/status",
             always(Value::object(
                 {{"version", version()}, {"product", "ovate"}, {"modules", Value::array()}, {"memory", memory}})));
  router.add("GET", "/status/health", [&](const Request&, const Names&) {
    const bool is_draining = services.is_draining;
    return Response::json(!is_draining, is_draining ? 503 : 200);
  });
  router.add("GET", "/status/selfDiscovered/status", always(Value::object({{"selfDiscovered", true}})));
  router.add("GET", "/druid/broker/v1/loadstatus", always(Value::object({{"inventoryInitialized", true}})));
  router.add("GET", "/druid/broker/v1/readiness", always(true));
  for (const std::string role : {"/druid/coordinator/v1", "/druid/indexer/v1"}) {
    router.add("GET", role + "/leader", [&](const Request& request, const Names&) {
      return Response::text(text("{}://{}", services.scheme, request.header("Host").value_or("")));
    });
    router.add("GET", role + "/isLeader", always(Value::object({{"leader", true}})));
  }
  router.add("GET", "/metrics", [&](const Request&, const Names&) {
    return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                    .body = gauges(services) + services.metrics.to_text()};
  });
}

}  // namespace ovate
