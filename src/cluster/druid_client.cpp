#include "cluster/druid_client.h"

#include <array>
#include <mutex>

#include "base/json.h"
#include "base/strings.h"
#include "cluster/discovery.h"
#include "storage/http_client.h"
#include "storage/uri.h"

namespace ovate {
namespace {

constexpr int kMaxRedirects = 3;
constexpr std::size_t kMaxCauseBytes = 2000;
/// About ten seconds in all, which a change of leader may take.
constexpr RetryPolicy kRetries{.attempts = 8, .first_delay_seconds = 0.1, .max_delay_seconds = 4};

std::string base_url(std::string url) {
  if (Uri::parse(url).authority.find('@') != std::string::npos) {
    refuse("the cluster's URL must hold no user or password: set OVATE_USER and OVATE_PASSWORD");
  }
  Origin::of(url);
  if (url.find_first_of("?#") != std::string::npos) refuse("{} must end before its ? or #", without_secrets(url));
  while (url.ends_with('/')) url.pop_back();
  return url;
}

/// The leader's address comes as bare text, and a proxy's errors as HTML.
Value json_or_text(const std::string& body) {
  const std::string_view content = trim(body);
  if (content.empty()) return {};
  return content.starts_with('{') || content.starts_with('[') ? parse_json(content) : Value(content);
}

std::string cause_in(const HttpResponse& response) {
  if (response.status == 401) return "it needs a valid user and password (OVATE_USER and OVATE_PASSWORD)";
  try {
    const Value body = json_or_text(response.body);
    for (const Value* cause :
         {&body["errorMessage"], &body["message"], &body["error"], &body["Access-Check-Result"], &body}) {
      if (cause->is_string() && !cause->as_string().starts_with('<')) return cause->as_string();
    }
  } catch (const BadRequest&) {
    return quoted_excerpt(response.body);
  }
  return "";
}

[[noreturn]] void fail_with_status(const HttpRequest& request, const HttpResponse& response) {
  std::string cause = cause_in(response);
  if (cause.size() > kMaxCauseBytes) cause = quoted_excerpt(cause);
  throw DruidError(
      text("{} answered HTTP {}{}{}", without_secrets(request.url), response.status, cause.empty() ? "" : ": ", cause),
      response.status);
}

}  // namespace

struct DruidClient::State {
  ClusterOptions options;
  HttpClient http;
  std::mutex mutex;
  std::array<std::string, 3> addresses;

  bool uses_tls() const { return Uri::parse(options.url).scheme == "https"; }

  HttpRequest request_to(const std::string& address, const std::string& path, const std::string& body) const {
    HttpRequest request{.method = body.empty() ? "GET" : "POST", .url = address + path, .body = body};
    request.headers = {{"Accept", "application/json, */*"}};
    if (!body.empty()) request.headers.emplace_back("Content-Type", "application/json");
    request.idle_timeout_seconds = options.timeout_seconds;
    const bool downgraded = uses_tls() && Uri::parse(address).scheme != "https" && address != options.broker;
    if (options.credentials && !downgraded) {
      request.credentials = {.user = options.credentials->user, .password = options.credentials->password};
    }
    return request;
  }

  /// Whether the server that `request` went to vouches for `target`, by naming it as its leader.
  bool is_leader(const HttpRequest& request, const Origin& target, const Job& job) const {
    for (const std::string_view api : {"/druid/indexer/v1/", "/druid/coordinator/v1/"}) {
      const std::size_t at = request.url.find(api);
      if (at == std::string::npos) continue;
      HttpRequest question{.url = request.url.substr(0, at + api.size()) + "leader"};
      question.credentials = request.credentials;
      if (auto given = find_header(request.headers, "Authorization")) question.headers = {{"Authorization", *given}};
      const HttpResponse answer = http.send(question, job);
      return answer.ok() && answer.body.starts_with("http") && Origin::of(std::string(trim(answer.body))) == target;
    }
    return false;
  }

  HttpResponse follow_leader(HttpRequest request, const Job& job) const {
    for (int redirects = 0;; ++redirects) {
      HttpResponse response = http.send(request, job);
      if (response.redirect_url.empty() || redirects == kMaxRedirects) return response;
      const Origin from = Origin::of(request.url);
      const Origin to = Origin::of(response.redirect_url);
      const bool keeps_request = response.status == 307 || response.status == 308;
      const bool keeps_tls = from.scheme == "http" || to.scheme == "https";
      if (!keeps_request || !keeps_tls || (from != to && !is_leader(request, to, job))) {
        throw DruidError(
            text("{} redirects to {}, which {}; ovate does not follow", without_secrets(request.url),
                 without_secrets(response.redirect_url), keeps_tls ? "it does not name as its leader" : "has no TLS"),
            response.status);
      }
      request.url = response.redirect_url;
    }
  }
};

DruidClient::DruidClient(ClusterOptions options) : state_(std::make_unique<State>()) {
  options.url = base_url(options.url);
  if (!options.broker.empty()) options.broker = base_url(options.broker);
  if (!options.credentials) options.credentials = Credentials::from_environment();
  state_->options = std::move(options);
}

DruidClient::~DruidClient() = default;

const std::string& DruidClient::url() const { return state_->options.url; }

std::string DruidClient::address(Service service, const Job& job) {
  std::string& known = state_->addresses.at(static_cast<std::size_t>(service));
  if (const std::scoped_lock lock(state_->mutex); !known.empty()) return known;
  const std::string found = discover(service, *this, state_->options.broker, job);
  const std::scoped_lock lock(state_->mutex);
  return known = found;
}

std::optional<std::string> DruidClient::address_of(const Value& server) const {
  const Value& plain = server["host"];
  const Value& secure = server["hostAndTlsPort"];
  if (plain.is_string() && !state_->uses_tls()) return "http://" + plain.as_string();
  if (secure.is_string()) return "https://" + secure.as_string();
  return std::nullopt;
}

Value DruidClient::call(Service service, const DruidRequest& request, const Job& job) {
  try {
    return call(address(service, job), request, job);
  } catch (const DruidError& error) {
    // The server may be gone for good, so the next call asks the cluster again.
    const std::scoped_lock lock(state_->mutex);
    if (error.status == 0) state_->addresses.at(static_cast<std::size_t>(service)).clear();
    throw;
  }
}

Value DruidClient::call(const std::string& address, const DruidRequest& request, const Job& job) {
  const std::string body = request.body.is_null() ? "" : to_json(request.body);
  HttpRequest http = state_->request_to(address, request.path, body);
  http.accept_compressed = true;
  HttpResponse response;
  const auto attempt = [&] {
    response = {};
    response = state_->follow_leader(http, job);
    if (DruidError("", response.status).is_transient())
      throw TransientError(text("{} answered {}", address, response.status));
  };
  try {
    with_retries(job, attempt, request.repeatable ? kRetries : RetryPolicy{.attempts = 1});
  } catch (const TransientError& error) {
    if (response.status == 0) throw DruidError(error.what(), 0);
  }
  if (!response.ok()) fail_with_status(http, response);
  try {
    return json_or_text(response.body);
  } catch (const BadRequest& error) {
    throw DruidError(text("{} sent a broken reply: {}", without_secrets(http.url), error.what()), 0);
  }
}

Value DruidClient::query(const Value& query, const Job& job) {
  return call(Service::Broker, {"/druid/v2", query}, job);
}

void DruidClient::stream_query(const std::string& address, const Value& query, const ReplySink& sink, const Job& job) {
  const std::string body = to_json(query);
  HttpRequest request = state_->request_to(address, "/druid/v2", body);
  bool started = false;
  request.on_body = [&](const HttpResponse& head, std::string_view piece) {
    if (!std::exchange(started, true) && sink.on_start) {
      sink.on_start(find_header(head.headers, "X-Druid-Response-Context").value_or(""));
    }
    sink.on_data(piece);
  };
  try {
    const HttpResponse response = state_->http.send(request, job);
    if (response.status != 200) fail_with_status(request, response);
    if (find_header(response.trailers, "X-Druid-Response-Complete") == "false") {
      const std::string cause = find_header(response.trailers, "X-Error-Message").value_or("no cause given");
      throw DruidError(text("{} broke off its reply: {}", request.url, cause), 0);
    }
  } catch (const HttpTransportError& error) {
    throw DruidError(error.what(), 0);
  }
}

HttpResponse DruidClient::relay(HttpRequest request, const Job& job) {
  request.idle_timeout_seconds = state_->options.timeout_seconds;
  return state_->follow_leader(std::move(request), job);
}

}  // namespace ovate
