#include "base/json.h"
#include "base/strings.h"
#include "expression/field_names.h"
#include "query/run_query.h"
#include "server/log.h"
#include "server/routes.h"
#include "server/text_pipe.h"
#include "spec/query_spec.h"
#include "storage/uri.h"

namespace ovate {

namespace {

using Names = Router::Names;

QuerySource source_of(Workspace& workspace) {
  return {[&workspace](const std::string& datasource) { return workspace.catalog().timeline(datasource); },
          workspace.segments()};
}

void run_and_account(const Query& query, Services& services, Job& job, const AnswerSink& sink) {
  const Instant start = now();
  const auto account = [&](const char* outcome) {
    services.metrics.add("ovate_queries_total", {{"type", query.type}, {"outcome", outcome}});
    services.metrics.observe("ovate_query_seconds", {{"type", query.type}}, static_cast<double>(now() - start) / 1000);
  };
  try {
    run_query(query, source_of(services.workspace), job, sink);
  } catch (const std::exception& error) {
    account("failed");
    log_event("warning", "query failed", Value::object({{"queryId", query.id}, {"error", message_of(error)}}));
    throw;
  }
  account("succeeded");
}

/// A query that is running. It stops when the client hangs up, or its reply is dropped.
class Answer {
 public:
  Answer(const Query& query, Services& services, const Request& request)
      : job_(services.queries.start(query.id, services.workspace.options().resources)),
        is_abandoned_(request.is_abandoned),
        pipe_([query, &services, this](const AnswerSink& sink) { run_and_account(query, services, *job_, sink); }) {}
  ~Answer() { job_->cancel("the client hung up"); }

  std::optional<std::string> next() {
    while (!pipe_.wait(0.25)) {
      if (is_abandoned_()) job_->cancel("the client hung up");
    }
    job_->check_cancelled();
    return pipe_.next();
  }

 private:
  std::shared_ptr<Job> job_;
  std::function<bool()> is_abandoned_;
  TextPipe pipe_;
};

Response answer_query(const Request& request, Services& services) {
  if (request.header("Content-Type").value_or("").starts_with("application/x-jackson-smile")) {
    throw HttpError(415, "ovate reads queries as JSON, not as Smile");
  }
  const Query query = parse_query(parse_json(request.body));
  const auto answer = std::make_shared<Answer>(query, services, request);
  Response response{.content_type = "application/json",
                    .body = answer->next().value_or(""),
                    .headers = {{"X-Druid-Query-Id", percent_encode(query.id, ":/@+=,")}}};
  if (query.type == "scan") {
    response.more = [answer] { return answer->next(); };
    return response;
  }
  while (const auto piece = answer->next()) response.body += *piece;
  if (request.has("pretty")) response.body = to_indented_json(parse_json(response.body)) + "\n";
  return response;
}

/// Gives failures the bodies that Druid's Broker does.
Router::Action as_broker(Router::Action action) {
  return [action = std::move(action)](const Request& request, const Names& names) {
    try {
      return action(request, names);
    } catch (const HttpError&) {
      throw;
    } catch (const std::exception& error) {
      const QueryFailure failure = describe_query_failure(error);
      return Response::json(failure.body, failure.http_status);
    }
  };
}

Response candidates(const Value& query, const Request& request, Workspace& workspace) {
  const std::string host = request.header("Host").value_or("");
  const Value self = Value::object({{"name", host},
                                    {"host", host},
                                    {"hostAndTlsPort", nullptr},
                                    {"maxSize", 0},
                                    {"type", "historical"},
                                    {"tier", "_default_tier"},
                                    {"priority", 0}});
  return Response::json(query_candidates(parse_query(query), source_of(workspace), Value::array({self})));
}

Value scan_of(const std::string& datasource, const Request& request) {
  const std::string listed = request.parameter("intervals").value_or("");
  Value intervals = Value::array();
  for (const std::string_view interval : split(listed, ',')) intervals.push_back(trim(interval));
  return Value::object({{"queryType", "scan"}, {"dataSource", datasource}, {"intervals", intervals}});
}

Value column_names(Workspace& workspace, const std::string& datasource, const Request& request) {
  const auto interval = request.parameter("interval");
  std::vector<std::string> dimensions;
  std::vector<std::string> metrics;
  for (const SegmentPart& part :
       workspace.catalog().timeline(datasource)->visible_parts({interval ? parse_interval(*interval) : kEternity})) {
    add_fields(dimensions, part.segment->dimensions);
    add_fields(metrics, part.segment->metrics);
  }
  return Value::object({{"dimensions", dimensions}, {"metrics", metrics}});
}

Response no_sql(const Request& /*request*/, const Names& /*names*/) {
  return Response::json(
      Value::object({{"error", "Unsupported operation"},
                     {"errorMessage", "ovate does not run Druid SQL; send a native query to /druid/v2"},
                     {"errorClass", "org.apache.druid.query.QueryUnsupportedException"},
                     {"host", nullptr}}),
      501);
}

}  // namespace

void add_broker_routes(Router& router, Services& services) {
  Workspace& workspace = services.workspace;
  router.add("POST", "/druid/v2",
             as_broker([&](const Request& request, const Names&) { return answer_query(request, services); }));
  router.add("DELETE", "/druid/v2/*", [&](const Request&, const Names& id) {
    services.queries.cancel(id[0]);
    return Response{.status = 202};
  });
  router.add("POST", "/druid/v2/candidates", as_broker([&](const Request& request, const Names&) {
               return candidates(parse_json(request.body), request, workspace);
             }));
  router.add("GET", "/druid/v2/datasources/*/candidates", as_broker([&](const Request& request, const Names& name) {
               return candidates(scan_of(name[0], request), request, workspace);
             }));
  router.add("GET", "/druid/v2/datasources",
             [&](const Request&, const Names&) { return Response::json(workspace.catalog().datasources()); });
  router.add("GET", "/druid/v2/datasources/*", [&](const Request& request, const Names& name) {
    return Response::json(column_names(workspace, name[0], request));
  });
  for (const std::string role : {"dimensions", "metrics"}) {
    router.add("GET", "/druid/v2/datasources/*/" + role, [&, role](const Request& request, const Names& name) {
      return Response::json(column_names(workspace, name[0], request)[role]);
    });
  }
  router.add("POST", "/druid/v2/sql", no_sql);
  router.add("POST", "/druid/v2/sql/*", no_sql);
}

}  // namespace ovate
