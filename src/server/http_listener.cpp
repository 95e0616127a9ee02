#include "server/http_listener.h"

// Compressing a reply takes longer than making it.
#undef CPPHTTPLIB_ZSTD_SUPPORT
// How often an idle connection looks whether the server has stopped.
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 200000
#include <httplib.h>

#include <future>

#include "base/error.h"
#include "storage/local_folders.h"

namespace ovate {

namespace {

constexpr std::size_t kMaxConnections = 512;
constexpr std::size_t kMaxPathBytes = 2048;
/// Longer than clients wait between polls, so that a connection does not close just as it is used again.
constexpr int kIdleSeconds = 75;
constexpr int kPatienceSeconds = 300;
/// For a cancelled query to send its error.
constexpr std::chrono::seconds kLastWords(1);

/// In a burst, the library's pool counts a thread that is waking up as idle, and then leaves a connection waiting
/// until another has closed. Only the accepting thread calls this.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    const auto has_ended = [](const std::future<void>& connection) {
      return connection.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    while (std::erase_if(open_, has_ended) == 0 && std::cmp_greater_equal(open_.size(), kMaxConnections))
      open_.front().wait_for(std::chrono::milliseconds(10));
    try {
      open_.push_back(std::async(std::launch::async, std::move(serve)));
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  void shutdown() override { open_.clear(); }

 private:
  std::vector<std::future<void>> open_;
};

Request without_body(const httplib::Request& request) {
  return {.method = request.method == "HEAD" ? "GET" : request.method,
          .target = request.target,
          .headers = {request.headers.begin(), request.headers.end()},
          .parameters = {request.params.begin(), request.params.end()},
          .is_abandoned = request.is_connection_closed};
}

bool send_pieces(Response& response, httplib::DataSink& sink) {
  try {
    for (std::optional<std::string> piece = std::move(response.body); piece; piece = response.more()) {
      if (!piece->empty() && !sink.write(piece->data(), piece->size())) return false;
    }
  } catch (const std::exception&) {
    return false;
  }
  sink.done();
  return true;
}

void send(Response response, httplib::Response& out) {
  out.status = response.status;
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
  if (response.more) {
    const auto shared = std::make_shared<Response>(std::move(response));
    out.set_chunked_content_provider(
        shared->content_type, [shared](std::size_t, httplib::DataSink& sink) { return send_pieces(*shared, sink); });
  } else if (!response.content_type.empty()) {
    out.set_content(std::move(response.body), response.content_type);
  }
}

std::unique_ptr<httplib::Server> make_server(const ListenOptions& options) {
  if (options.tls_certificate.empty()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(options.tls_certificate.c_str(), options.tls_key.c_str());
  if (!server->is_valid()) {
    refuse("{} and {} are not a PEM certificate and its key", options.tls_certificate, options.tls_key);
  }
  return server;
}

/// Wakes the threads that wait for clients of this port. The library keeps its sockets to itself.
void cut_connections(int port) {
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int descriptor = std::stoi(name);
    std::string address;
    int own_port = 0;
    httplib::detail::get_local_ip_and_port(descriptor, address, own_port);
    if (own_port == port) shutdown(descriptor, SHUT_RDWR);
  }
}

}  // namespace

struct HttpListener::State {
  ListenOptions options;
  Gate gate;
  Handler handler;
  std::unique_ptr<httplib::Server> server = make_server(options);
  int socket = -1;
  int port = 0;
  bool is_stopped = false;
  /// Ready once the last connection has ended.
  std::future<void> serving;

  Response too_large() const {
    return Response::error(413, text("the request's body is larger than {} bytes, the limit that --max-body sets",
                                     options.max_body_bytes));
  }

  std::optional<Response> answer_before_body(const httplib::Request& raw) const {
    if (raw.path.size() > kMaxPathBytes) return Response::error(414, "the path is too long");
    // A relay appends the target to a cluster's address, of whose host anything else would become a part.
    if (!raw.target.starts_with('/')) return Response::error(400, "the path must start with a slash");
    const Request request = without_body(raw);
    if (auto refusal = gate(request)) return refusal;
    if (raw.get_header_value_u64("Content-Length") > options.max_body_bytes) return too_large();
    if (raw.is_multipart_form_data()) return Response::error(415, "the body must be JSON, not a form");
    return raw.method == "POST" ? std::nullopt : std::optional(handler(request));
  }

  Response answer_with_body(const httplib::Request& raw, const httplib::ContentReader& read) const {
    Request request = without_body(raw);
    const bool is_whole = read([&](const char* bytes, std::size_t size) {
      return request.body.append(bytes, size).size() <= options.max_body_bytes;
    });
    return is_whole ? handler(request) : Response::error(400, "the request's body could not be read");
  }

  void configure() {
    server->new_task_queue = [] { return new ThreadPerConnection; };
    server->set_tcp_nodelay(true)
        .set_keep_alive_max_count(std::numeric_limits<int>::max())
        .set_keep_alive_timeout(kIdleSeconds)
        .set_read_timeout(30)
        .set_write_timeout(kPatienceSeconds)
        .set_payload_max_length(options.max_body_bytes);
    // The library's default, SO_REUSEPORT, would let two servers share a port unawares.
    server->set_socket_options([this](int listening) {
      socket = listening;
      httplib::set_socket_opt(listening, SOL_SOCKET, SO_REUSEADDR, 1);
    });
    server->set_default_headers(
        {{"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"},
         {"Content-Security-Policy",
          "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"}});
    server->set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& out) {
      auto response = answer_before_body(request);
      if (!response) return httplib::Server::HandlerResponse::Unhandled;
      send(std::move(*response), out);
      return httplib::Server::HandlerResponse::Handled;
    });
    server->Post(".*", [this](const httplib::Request& request, httplib::Response& out,
                              const httplib::ContentReader& read) { send(answer_with_body(request, read), out); });
    server->set_error_handler([this](const httplib::Request&, httplib::Response& out) {
      if (out.status == 413 && out.body.empty()) out.set_content(too_large().body, "application/json");
    });
  }
};

HttpListener::HttpListener(const ListenOptions& options, Gate gate, Handler handler)
    : state_(std::make_unique<State>(options, std::move(gate), std::move(handler))) {
  state_->configure();
  httplib::Server& server = *state_->server;
  errno = EADDRNOTAVAIL;
  state_->port = options.port == 0 ? server.bind_to_any_port(options.address) : options.port;
  if (options.port == 0 ? state_->port < 0 : !server.bind_to_port(options.address, options.port)) {
    fail_with_errno("listen on", text("{} port {}", options.address, options.port));
  }
  // The library lets only five connections wait, and a client that finds no room tries again a second later.
  listen(state_->socket, SOMAXCONN);
  state_->serving = std::async(std::launch::async, [&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpListener::~HttpListener() {
  stop();
  while (state_->serving.wait_for(kLastWords) != std::future_status::ready) cut_connections(state_->port);
}

int HttpListener::port() const { return state_->port; }

void HttpListener::stop() {
  if (!std::exchange(state_->is_stopped, true)) state_->server->stop();
}

bool HttpListener::has_ended() const {
  return state_->serving.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace ovate
