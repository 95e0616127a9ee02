#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/access.h"
#include "server/http_listener.h"
#include "task/task.h"
#include "time/period.h"

namespace ovate {

struct ServerOptions {
  ListenOptions listen;
  AccessRules access;
  /// For every task, with what a spec may read.
  TaskOptions tasks;
  /// How many tasks may run at once. They share the workspace's memory equally.
  std::size_t task_slots = 1;
  Period keep_tasks{.days = 30};
  /// If set, it gets every request that may pass, and either answers it or hands it to `local`.
  std::function<Response(const Request&, const Handler& local)> intercept;
};

/// Druid's Overlord, Coordinator and Broker, and the console, on one port. It serves from its construction on.
class Server {
 public:
  /// Throws BadRequest for an address other than loopback with no credentials, and Error if it cannot listen.
  Server(Workspace& workspace, ServerOptions options);
  /// Cancels the tasks and queries that are left.
  ~Server();

  std::string url() const;
  /// Removes the files that tasks left when their process died, and the records that are older than `keep_tasks`.
  void tidy_up();
  /// Refuses new tasks, and waits for those that it has, then for the running queries. Requests are answered all the
  /// while. Last it waits for the replies that are under way. `pause` waits a moment, and returns false to give up.
  void drain(const std::function<bool()>& pause);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
