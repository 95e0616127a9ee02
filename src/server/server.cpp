#include "server/server.h"

#include "server/log.h"
#include "server/routes.h"
#include "storage/uri.h"
#include "task/uploads.h"

namespace ovate {

struct Server::State {
  State(Workspace& workspace, ServerOptions given)
      : options(std::move(given)), services(workspace, options.tasks, options.task_slots) {
    services.scheme = options.listen.tls_certificate.empty() ? "http" : "https";
    for (const auto add_routes :
         {add_overlord_routes, add_coordinator_routes, add_broker_routes, add_status_routes, add_console_routes}) {
      add_routes(router, services);
    }
  }

  Response route(const Request& request) const {
    const Handler local = [this](const Request& passed) { return router.answer(passed); };
    try {
      return options.intercept ? options.intercept(request, local) : local(request);
    } catch (const HttpError& error) {
      return Response::error(error.status, error.what());
    } catch (const BadRequest& error) {
      return Response::error(400, error.what());
    } catch (const std::exception& error) {
      return Response::error(500, message_of(error));
    }
  }

  Response noted(const Request& request, Response response) {
    services.metrics.add("ovate_http_requests_total", {{"status", std::to_string(response.status)}});
    if (response.status >= 400) {
      log_event(response.status >= 500 ? "error" : "warning", "request failed",
                Value::object({{"method", request.method},
                               {"path", percent_encode(request.path(), "/:%")},
                               {"status", response.status}}));
    }
    return response;
  }

  std::optional<Response> gate(const Request& request) {
    auto refusal = options.access.refusal(request);
    return refusal ? std::optional(noted(request, std::move(*refusal))) : std::nullopt;
  }

  ServerOptions options;
  Services services;
  Router router;
  std::unique_ptr<HttpListener> listener;
};

Server::Server(Workspace& workspace, ServerOptions options) {
  if (!options.access.credentials && !is_loopback(options.listen.address)) {
    refuse(
        "{} can be reached from other machines, so the server needs credentials: set OVATE_SERVER_USER, and "
        "OVATE_SERVER_PASSWORD or OVATE_SERVER_PASSWORD_FILE",
        options.listen.address);
  }
  state_ = std::make_unique<State>(workspace, std::move(options));
  State& state = *state_;
  state.listener = std::make_unique<HttpListener>(
      state.options.listen, [&state](const Request& request) { return state.gate(request); },
      [&state](const Request& request) { return state.noted(request, state.route(request)); });
  log_event("info", "listening", Value::object({{"url", url()}, {"home", workspace.home().folder()}}));
}

Server::~Server() {
  state_->services.tasks.close();
  state_->services.tasks.cancel_all();
  state_->services.queries.close();
  state_->services.queries.cancel_all();
  state_.reset();
  log_event("info", "stopped");
}

std::string Server::url() const {
  const ListenOptions& listen = state_->options.listen;
  const bool is_ipv6 = listen.address.find(':') != std::string::npos;
  return text("{}://{}:{}", state_->services.scheme, is_ipv6 ? "[" + listen.address + "]" : listen.address,
              state_->listener->port());
}

void Server::tidy_up() {
  Job job;
  job.on_message = [](const std::string& message, bool is_warning) {
    log_event(is_warning ? "warning" : "info", message);
  };
  try {
    clear_leftovers(state_->services.workspace, job);
    state_->services.workspace.home().forget_tasks(state_->options.keep_tasks.add_to(now(), -1));
  } catch (const Error& error) {
    log_event("error", text("old tasks could not be dropped: {}", error.what()));
  }
}

void Server::drain(const std::function<bool()>& pause) {
  // Clients poll every second or two, and should hear how their tasks ended.
  constexpr std::int64_t kLingerMillis = 2500;
  Services& services = state_->services;
  services.tasks.close();
  services.is_draining = true;
  log_event("info", "draining", Value::object({{"tasks", services.tasks.live().size()}}));
  Instant linger_until = 0;
  while (!services.tasks.live().empty() || now() < linger_until) {
    if (!services.tasks.live().empty()) linger_until = now() + kLingerMillis;
    if (!pause()) return;
  }
  services.queries.close();
  while (services.queries.count() > 0) {
    if (!pause()) return;
  }
  state_->listener->stop();
  while (!state_->listener->has_ended()) {
    if (!pause()) return;
  }
}

}  // namespace ovate
