#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/job.h"

namespace ovate {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

/// The first header of that name, in any letter case.
std::optional<std::string> find_header(const HttpHeaders& headers, std::string_view name);

struct HttpCredentials {
  /// Basic, if there is a user.
  std::string user;
  std::string password;
  /// Kerberos through SPNEGO, with the process's ticket cache, if the server asks for it.
  bool negotiate = false;
  /// If set, the user and password are AWS keys, which sign the request for S3 in this region.
  std::string s3_region;
};

struct HttpResponse {
  int status = 0;
  HttpHeaders headers;
  HttpHeaders trailers;
  /// Empty if it went to on_body.
  std::string body;
  /// The absolute URL that a 3xx reply points to. The client never goes there by itself.
  std::string redirect_url;

  bool ok() const { return status >= 200 && status < 300; }
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  HttpHeaders headers;
  /// Must outlive the call.
  std::string_view body;
  HttpCredentials credentials;
  /// For a POST that is harmless to send twice, such as a query. Any other POST takes a new connection.
  bool may_repeat = false;
  /// Asks for a compressed reply, and inflates it.
  bool accept_compressed = false;
  /// A PEM file of authorities to trust in place of the system's. Certificates are always verified.
  std::string ca_file;
  /// In place of the environment's proxy. Empty means none.
  std::optional<std::string> proxy_url;
  double connect_timeout_seconds = 30;
  /// For how long the server may send nothing. 0 is no limit.
  double idle_timeout_seconds = 120;
  /// For the whole exchange. 0 is no limit.
  double timeout_seconds = 0;
  /// If set, sees a 2xx reply's status and headers before its body, and may throw as on_body may.
  std::function<void(const HttpResponse& head)> on_head;
  /// If set, takes the body of a 2xx reply piece by piece, with its status and headers. What it throws ends the
  /// exchange, and is thrown by send(). The body of any other reply is collected as usual, up to a megabyte.
  std::function<void(const HttpResponse& head, std::string_view piece)> on_body;
};

/// A failure that may pass, and which with_retries() therefore tries again.
class TransientError : public Error {
 public:
  using Error::Error;
};

/// No whole reply came: the server was out of reach, hung up or fell silent.
class HttpTransportError : public TransientError {
 public:
  HttpTransportError(const std::string& message, bool may_have_arrived)
      : TransientError(message), may_have_arrived(may_have_arrived) {}

  /// False if the request was certainly not sent.
  bool may_have_arrived;
};

/// Speaks HTTP and HTTPS, and keeps connections open between requests. Thread-safe.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  /// One exchange, with no retry and no redirect. Any status is returned. Throws HttpTransportError, Cancelled, or
  /// Error for what no retry can mend, such as an untrusted certificate. Messages show no password or query string.
  HttpResponse send(const HttpRequest& request, const Job& job) const;

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

/// 408, 429, 500, 502, 503 and 504.
bool is_transient_status(int status);

struct RetryPolicy {
  int attempts = 6;
  /// Doubles each time, with jitter.
  double first_delay_seconds = 0.1;
  double max_delay_seconds = 10;
};

/// Calls `attempt` until it throws no TransientError, or rethrows the last one.
void with_retries(const Job& job, const std::function<void()>& attempt, const RetryPolicy& policy = {});

}  // namespace ovate
