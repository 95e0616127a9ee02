#include "server/cluster_relay.h"

#include "base/strings.h"
#include "server/router.h"
#include "server/text_pipe.h"
#include "storage/http_client.h"

namespace ovate {
namespace {

bool is_passed_on(const std::string& header) {
  const std::string name = lower_ascii(header);
  return name == "accept" || name == "content-type" || name == "www-authenticate" || name.starts_with("x-druid-");
}

/// One request to the cluster, which runs on the pipe's thread.
class Exchange {
 public:
  Exchange(DruidClient& druid, Service service, Request request, const std::optional<std::string>& authorization)
      : request_(std::move(request)), pipe_([this, &druid, service, authorization](const TextPipe::Sink& sink) {
          send(druid, service, authorization, sink);
        }) {}
  ~Exchange() { job_.cancel(); }

  std::optional<std::string> next() {
    while (!pipe_.wait(0.25)) {
      if (request_.is_abandoned()) job_.cancel("the client hung up");
    }
    return pipe_.next();
  }
  /// Known once `next` has returned.
  const HttpResponse& head() const { return head_; }

 private:
  void send(DruidClient& druid, Service service, const std::optional<std::string>& authorization,
            const TextPipe::Sink& sink) {
    HttpRequest request{.method = request_.method, .url = druid.address(service, job_) + request_.target};
    request.body = request_.body;
    for (const auto& header : request_.headers) {
      if (is_passed_on(header.first)) request.headers.push_back(header);
    }
    if (authorization) request.headers.emplace_back("Authorization", *authorization);
    request.on_body = [&](const HttpResponse& head, std::string_view piece) {
      if (head_.status == 0) head_ = head;
      sink(piece);
    };
    const HttpResponse response = druid.relay(std::move(request), job_);
    if (find_header(response.trailers, "X-Druid-Response-Complete") == "false") fail("Druid broke off its reply");
    if (head_.status == 0) head_ = response;
    if (!response.body.empty()) sink(response.body);
  }

  Request request_;
  Job job_;
  HttpResponse head_;
  TextPipe pipe_;
};

}  // namespace

Response relay(DruidClient& druid, Service service, const Request& request,
               const std::optional<std::string>& authorization) {
  const auto exchange = std::make_shared<Exchange>(druid, service, request, authorization);
  Response response;
  try {
    if (auto first = exchange->next()) {
      response.body = std::move(*first);
      response.more = [exchange] { return exchange->next(); };
    }
  } catch (const Error& error) {
    throw HttpError(502, error.what());
  }
  response.status = exchange->head().status;
  for (const auto& [name, value] : exchange->head().headers) {
    if (equal_ignoring_case(name, "Content-Type")) {
      response.content_type = value;
    } else if (is_passed_on(name)) {
      response.headers.emplace_back(name, value);
    }
  }
  return response;
}

}  // namespace ovate
