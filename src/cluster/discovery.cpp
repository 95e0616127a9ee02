#include "cluster/discovery.h"

#include "base/json_reader.h"
#include "base/strings.h"

namespace ovate {
namespace {

struct ServiceFacts {
  const char* name;
  /// Only this service answers these, itself or through a Router.
  std::vector<const char*> probes;
  const char* advice;
};

ServiceFacts facts_of(Service service) {
  switch (service) {
    case Service::Overlord:
      return {"Overlord",
              {"/druid/indexer/v1/leader", "/druid/indexer/v1/isLeader"},
              "give --cluster the URL of the Overlord or the Router"};
    case Service::Coordinator:
      return {"Coordinator",
              {"/druid/coordinator/v1/leader", "/druid/coordinator/v1/isLeader"},
              "give --broker, or give --cluster the Router's URL"};
    case Service::Broker:
      break;
  }
  return {"Broker", {"/druid/v2/datasources"}, "give its URL with --broker"};
}

/// Null where the server does not offer this, or not to this user.
Value ask(DruidClient& druid, const std::string& address, const DruidRequest& request, const Job& job) {
  try {
    return druid.call(address, request, job);
  } catch (const DruidError& error) {
    if (error.is_transient() || error.status == 401 || error.status < 400) throw;
    return {};
  }
}

std::optional<std::string> first_address(const DruidClient& druid, const JsonReader& servers) {
  for (const JsonReader& server : servers.items()) {
    const auto at_port = [&](std::string_view key) {
      const std::int64_t port = server[key].long_or(-1);
      return port > 0 ? Value(text("{}:{}", server["host"].as_string(), port)) : Value();
    };
    const Value listed = Value::object({{"host", at_port("plaintextPort")}, {"hostAndTlsPort", at_port("tlsPort")}});
    if (auto address = druid.address_of(listed)) return address;
  }
  return std::nullopt;
}

}  // namespace

std::string discover(Service service, DruidClient& druid, const std::string& broker, const Job& job) {
  if (service == Service::Broker && !broker.empty()) return broker;
  const ServiceFacts facts = facts_of(service);
  for (const char* probe : facts.probes) {
    if (!ask(druid, druid.url(), {probe}, job).is_null()) return druid.url();
  }

  const std::string role = lower_ascii(facts.name);
  const Value cluster = ask(druid, druid.url(), {"/druid/coordinator/v1/cluster"}, job);
  if (auto address = first_address(druid, JsonReader(cluster)[role])) return *address;

  const std::string sql = text(R"(SELECT host, plaintext_port AS "plaintextPort", tls_port AS "tlsPort" )"
                               "FROM sys.servers WHERE server_type = '{}'",
                               role);
  const Value servers =
      ask(druid, broker.empty() ? druid.url() : broker, {"/druid/v2/sql", Value::object({{"query", sql}})}, job);
  if (auto address = first_address(druid, JsonReader(servers))) return *address;
  fail("{} does not lead to a Druid {}: {}", druid.url(), facts.name, facts.advice);
}

}  // namespace ovate
