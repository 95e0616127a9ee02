#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "server/routes.h"

namespace ovate {

namespace {

using Names = Router::Names;
using State = TaskRecord::State;

/// As the task lists name it.
std::string_view stage_of(const TaskRecord& record, const LiveTask* live) {
  if (record.state != State::Running) return "complete";
  return live != nullptr && !live->has_started ? "waiting" : "running";
}

class Overlord {
 public:
  explicit Overlord(Services& services) : home_(services.workspace.home()), tasks_(services.tasks) {}

  Response submit(const Request& request) const {
    if (request.body.starts_with("type=")) {
      refuse(
          "the body is form data, which has lost the spec. Airflow's stock HiveToDruidOperator sends this: use "
          "ovate's");
    }
    return Response::json(Value::object({{"task", tasks_.submit(parse_json(request.body))}}));
  }

  Response status(const std::string& id) const {
    return Response::json(Value::object({{"task", id}, {"status", task_status(record(id), tasks_.find(id).get())}}));
  }

  Response payload(const std::string& id) const {
    Value payload = record(id).payload;
    payload.set("id", id);
    return Response::json(Value::object({{"task", id}, {"payload", std::move(payload)}}));
  }

  Response report(const std::string& id) const {
    const auto live = tasks_.find(id);
    const Value report = live ? live->task.report() : record(id).report;
    return report.is_null() ? Response::error(404, "the task has no report") : Response::json(report);
  }

  /// A negative offset counts from the end.
  Response log(const std::string& id, const Request& request) const {
    const auto live = tasks_.find(id);
    const std::string log = live ? live->task.log() : record(id).log;
    const auto size = static_cast<std::int64_t>(log.size());
    const std::int64_t offset = std::clamp(number(request, "offset").value_or(0), -size, size);
    return Response::text(log.substr(static_cast<std::size_t>(offset < 0 ? size + offset : offset)));
  }

  Response shut_down(const std::string& id) const {
    if (!tasks_.cancel(id) && record(id).state == State::Running) {
      return Response::error(409, "the task runs in another ovate process, which has to be stopped itself");
    }
    return Response::json(Value::object({{"task", id}}));
  }

  Response shut_down_all(const std::string& datasource) const {
    auto tasks = tasks_.live();
    std::erase_if(tasks, [&](const auto& live) { return live->task.datasource() != datasource; });
    // Newest first, so that none starts because the one before it ended.
    for (auto live = tasks.rbegin(); live != tasks.rend(); ++live) tasks_.cancel((*live)->task.id());
    return Response::json(Value::object({{"dataSource", datasource}}), tasks.empty() ? 404 : 200);
  }

  Response list(const Request& request, const std::string& stage) const {
    if (!stage.empty() && stage != "running" && stage != "waiting" && stage != "pending" && stage != "complete") {
      refuse("state must be one of running, waiting, pending, complete");
    }
    const auto datasource = request.parameter("datasource");
    const auto type = request.parameter("type");
    std::string created = request.parameter("createdTimeInterval").value_or(format_interval(kEternity));
    std::ranges::replace(created, '_', '/');
    const Interval interval = parse_interval(created);
    std::int64_t room =
        number(request, request.has("n") ? "n" : "max").value_or(std::numeric_limits<std::int64_t>::max());
    Value list = Value::array();
    for (const TaskRecord& record : home_.tasks()) {
      const auto live = record.state == State::Running ? tasks_.find(record.id) : nullptr;
      if ((datasource && record.datasource != datasource) || (type && record.type != type)) continue;
      if (!stage.empty() && stage != stage_of(record, live.get())) continue;
      const bool has_ended = record.state != State::Running;
      if (has_ended && (!interval.contains(record.created) || room <= 0)) continue;
      if (has_ended) --room;
      list.push_back(task_status(record, live.get()));
    }
    return Response::json(list);
  }

  Response statuses(const Request& request) const {
    const Value ids = parse_json(request.body);
    Value statuses = Value::object();
    for (const std::string& id : JsonReader(ids).strings()) {
      if (const auto record = home_.task(id)) statuses.set(id, task_status(*record, tasks_.find(id).get()));
    }
    return Response::json(statuses);
  }

 private:
  static std::optional<std::int64_t> number(const Request& request, const std::string& name) {
    const auto given = request.parameter(name);
    const Value value = given ? Value(*given) : Value();
    return JsonReader(value, name).optional_long();
  }

  TaskRecord record(const std::string& id) const {
    if (auto record = home_.task(id)) return std::move(*record);
    throw HttpError(404, text("there is no task with the id {}", quoted_excerpt(id)));
  }

  Home& home_;
  TaskQueue& tasks_;
};

}  // namespace

Value task_status(const TaskRecord& record, const LiveTask* live) {
  const std::string_view stage = stage_of(record, live);
  const char* code = status_code(record.state);
  return Value::object(
      {{"id", record.id},
       {"groupId", record.id},
       {"type", record.type},
       {"createdTime", format_instant(record.created)},
       {"queueInsertionTime", format_instant(record.created)},
       {"statusCode", code},
       {"status", code},
       {"runnerStatusCode", stage == "complete" ? "NONE" : (stage == "waiting" ? "WAITING" : "RUNNING")},
       {"duration", record.duration_millis},
       {"location", Value::object({{"host", nullptr}, {"port", -1}, {"tlsPort", -1}})},
       {"dataSource", record.datasource},
       {"errorMsg", record.error.empty() ? Value() : Value(record.error)}});
}

void add_overlord_routes(Router& router, Services& services) {
  const Overlord overlord(services);
  const auto add = [&](std::string_view method, const std::string& path, Router::Action action) {
    router.add(method, "/druid/indexer/v1/" + path, std::move(action));
  };
  add("POST", "task", [=](const Request& request, const Names&) { return overlord.submit(request); });
  add("GET", "task/*", [=](const Request&, const Names& id) { return overlord.payload(id[0]); });
  add("GET", "task/*/status", [=](const Request&, const Names& id) { return overlord.status(id[0]); });
  add("GET", "task/*/reports", [=](const Request&, const Names& id) { return overlord.report(id[0]); });
  add("GET", "task/*/log", [=](const Request& request, const Names& id) { return overlord.log(id[0], request); });
  add("POST", "task/*/shutdown", [=](const Request&, const Names& id) { return overlord.shut_down(id[0]); });
  add("POST", "datasources/*/shutdownAllTasks",
      [=](const Request&, const Names& name) { return overlord.shut_down_all(name[0]); });
  add("POST", "taskStatus", [=](const Request& request, const Names&) { return overlord.statuses(request); });
  add("GET", "tasks", [=](const Request& request, const Names&) {
    return overlord.list(request, lower_ascii(request.parameter("state").value_or("")));
  });
  for (const std::string stage : {"running", "waiting", "pending", "complete"}) {
    add("GET", stage + "Tasks", [=](const Request& request, const Names&) { return overlord.list(request, stage); });
  }
}

}  // namespace ovate
