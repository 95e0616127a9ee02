#include "server/cluster_proxy.h"

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "input/source_files.h"
#include "server/cluster_relay.h"
#include "server/log.h"
#include "spec/task_spec.h"

namespace ovate {
namespace {

std::optional<std::string> basic_authorization(const std::optional<Credentials>& credentials) {
  if (!credentials) return std::nullopt;
  return "Basic " + encode_base64(credentials->user + ":" + credentials->password);
}

/// Adds the local tasks to the cluster's list, or to its map by id.
Response merged(Response remote, const Response& local) {
  if (remote.status != 200 || local.status != 200) return remote;
  while (const auto piece = remote.more ? remote.more() : std::nullopt) remote.body += *piece;
  Value all = parse_json(local.body);
  const Value theirs = parse_json(remote.body);
  if (all.is_array()) {
    std::ranges::copy(theirs.as_array(), std::back_inserter(all.as_array()));
  } else {
    std::ranges::copy(theirs.as_object(), std::back_inserter(all.as_object()));
  }
  return Response::json(all);
}

class ClusterProxy {
 public:
  ClusterProxy(const ServerOptions& options, Workspace& workspace, std::vector<std::string> datasources)
      : workspace_(workspace),
        datasources_(std::move(datasources)),
        policy_(options.tasks.policy ? *options.tasks.policy : SourcePolicy()),
        lends_credentials_(options.access.credentials.has_value()) {
    const std::optional<Credentials>& given = workspace.options().credentials;
    own_authorization_ = basic_authorization(given ? given : Credentials::from_environment());
  }

  Response operator()(const Request& request, const Handler& local) const {
    const std::vector<std::string> parts = request.path_parts();
    const bool climbs = std::ranges::count(parts, "..") > 0;
    if (parts.size() < 2 || parts[0] != "druid" || climbs) return local(request);
    if (parts[1] == "v2") return pass_on(Service::Broker, request);
    if (parts[1] == "coordinator") return pass_on(Service::Coordinator, request);
    if (parts[1] != "indexer" || parts.size() < 4) return local(request);
    return as_overlord(request, {parts.begin() + 3, parts.end()}, local);
  }

 private:
  Response pass_on(Service service, const Request& request) const {
    return relay(workspace_.druid(), service, request,
                 lends_credentials_ ? own_authorization_ : request.header("Authorization"));
  }

  /// `parts` follow /druid/indexer/v1.
  Response as_overlord(const Request& request, const std::vector<std::string>& parts, const Handler& local) const {
    const std::string& first = parts.front();
    if (first == "task") {
      const bool is_ours = parts.size() > 1 ? workspace_.home().task(parts[1]).has_value() : takes(request);
      return is_ours ? local(request) : pass_on(Service::Overlord, request);
    }
    Response remote = pass_on(Service::Overlord, request);
    if (parts.back() == "shutdownAllTasks") {
      const bool was_allowed = remote.status == 200 || remote.status == 404;
      Response ours = was_allowed ? local(request) : Response{.status = 404};
      return ours.status == 200 ? ours : remote;
    }
    const bool lists_tasks =
        parts.size() == 1 && (first == "tasks" || first == "taskStatus" || first.ends_with("Tasks"));
    return lists_tasks ? merged(std::move(remote), local(request)) : remote;
  }

  bool takes(const Request& request) const {
    // Form data has lost its spec, and the local answer explains why.
    if (request.body.starts_with("type=")) return true;
    try {
      check_runs_here(parse_json(request.body));
      return true;
    } catch (const Error& reason) {
      log_event("info", "passing a task on to the cluster", Value::object({{"reason", reason.what()}}));
      return false;
    }
  }

  void check_runs_here(const Value& document) const {
    const TaskSpec spec = parse_task(document, {.allow_environment = policy_.lend_credentials});
    if (!datasources_.empty() && std::ranges::count(datasources_, spec.datasource) == 0) {
      fail("{} is not among the datasources that ovate loads", spec.datasource);
    }
    if (std::holds_alternative<KillRequest>(spec.body)) fail("the cluster runs its own kill tasks");
    const auto* index = std::get_if<IndexTask>(&spec.body);
    if (index == nullptr) return;
    // The files may lie on the cluster's machines, or need its credentials.
    Job job;
    for (const InputSource& source : index->input.sources) {
      if (const auto* files = std::get_if<FileSource>(&source)) list_files(*files, policy_, job);
    }
  }

  Workspace& workspace_;
  std::vector<std::string> datasources_;
  SourcePolicy policy_;
  bool lends_credentials_;
  std::optional<std::string> own_authorization_;
};

}  // namespace

void put_in_front_of_cluster(ServerOptions& options, Workspace& workspace, std::vector<std::string> datasources) {
  options.intercept = ClusterProxy(options, workspace, std::move(datasources));
}

}  // namespace ovate
