#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/job.h"
#include "base/value.h"
#include "cluster/cluster_options.h"

namespace ovate {

struct HttpRequest;
struct HttpResponse;

enum class Service : std::uint8_t { Overlord, Coordinator, Broker };

/// A request that Druid refused or did not answer. The message names the address and Druid's own cause.
class DruidError : public Error {
 public:
  DruidError(const std::string& message, int status) : Error(message), status(status) {}

  /// The HTTP status, or 0 where no whole reply came.
  int status;

  /// Whether the network, a proxy or an overloaded server failed, so that the request may or may not have had effect.
  bool is_transient() const { return status == 0 || status == 429 || (status >= 502 && status <= 504); }
  bool is_denial() const { return status == 401 || status == 403; }
};

struct DruidRequest {
  /// From the root, with its query string. Pass users' text through `percent_encode`.
  std::string path;
  /// Null makes a GET, anything else a POST.
  Value body;
  /// Whether sending it twice does no harm. Only then is it retried, with backoff, after a transient failure.
  bool repeatable = true;
};

/// Takes a query's reply as it arrives.
struct ReplySink {
  /// Called before any data, with the header X-Druid-Response-Context, or "". May be unset.
  std::function<void(std::string_view response_context)> on_start;
  std::function<void(std::string_view bytes)> on_data;
};

/// Talks to one Druid cluster. It verifies TLS, and follows a redirect only to the server that the cluster names as its
/// leader, so credentials go nowhere else. Thread-safe.
class DruidClient {
 public:
  /// Throws BadRequest for an address that is no HTTP URL, or that holds a password. Sends nothing.
  explicit DruidClient(ClusterOptions options);
  ~DruidClient();

  /// As given, without a trailing slash.
  const std::string& url() const;
  /// A service's base URL: the given one if that answers for the service, or else the one that the cluster names.
  /// Throws Error, naming the option to give, if there is none.
  std::string address(Service service, const Job& job);
  /// The base URL of a server as Druid lists it, by `host` and `hostAndTlsPort`. Nothing where the cluster is reached
  /// by TLS and the server offers none.
  std::optional<std::string> address_of(const Value& server) const;

  /// The reply's JSON, or null if it is empty. Throws DruidError for any status but 2xx.
  Value call(Service service, const DruidRequest& request, const Job& job);
  Value call(const std::string& address, const DruidRequest& request, const Job& job);
  /// A native query's whole result, from the Broker.
  Value query(const Value& query, const Job& job);
  /// Posts a native query to a Broker or Historical, once, with no retry. Throws DruidError for a status but 200, a
  /// broken transfer, or a trailer that says that the reply is incomplete; and whatever `sink` throws.
  void stream_query(const std::string& address, const Value& query, const ReplySink& sink, const Job& job);
  /// One exchange as it is, with no credentials but its own, following the leader's redirect. Returns any status.
  HttpResponse relay(HttpRequest request, const Job& job);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
