#include "server/access.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {

namespace {

std::string_view without_port(std::string_view host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.rfind(':'));
}

/// Takes as long wherever the two differ.
bool is_same_secret(std::string_view given, std::string_view known) {
  std::size_t difference = given.size() ^ known.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ known[i % known.size()]);
  return difference == 0;
}

bool has_credentials(const Request& request, const Credentials& known) {
  constexpr std::string_view kScheme = "Basic ";
  const std::string header = request.header("Authorization").value_or("");
  if (!equal_ignoring_case(header.substr(0, kScheme.size()), kScheme)) return false;
  const auto given = decode_base64(trim(std::string_view(header).substr(kScheme.size())));
  return given && is_same_secret(*given, known.user + ":" + known.password);
}

/// A link to the console may be followed from anywhere.
bool comes_from_another_site(const Request& request, const std::string& host) {
  if (const auto origin = request.header("Origin")) {
    return !equal_ignoring_case(*origin, "http://" + host) && !equal_ignoring_case(*origin, "https://" + host);
  }
  const std::string site = request.header("Sec-Fetch-Site").value_or("none");
  return site != "none" && site != "same-origin" && request.path() != "/";
}

}  // namespace

bool is_loopback(std::string_view host) {
  const std::string name = lower_ascii(host);
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, name.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, name.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return name == "localhost";
}

std::optional<Response> AccessRules::refusal(const Request& request) const {
  const std::string host = request.header("Host").value_or("");
  const std::string_view name = without_port(host);
  const auto is_named = [&](const std::string& known) { return equal_ignoring_case(known, name); };
  if (!is_loopback(name) && !std::ranges::any_of(server_names, is_named) && !(credentials && server_names.empty())) {
    return Response::error(403,
                           text("this server is not known as {}; --server-name adds a name", quoted_excerpt(name)));
  }
  if (comes_from_another_site(request, host))
    return Response::error(403, "a page of another site may not use this server");
  if (!credentials || request.path() == "/status/health" || has_credentials(request, *credentials)) return std::nullopt;
  Response challenge = Response::error(401, "this server needs a user name and a password");
  challenge.headers = {{"WWW-Authenticate", R"(Basic realm="ovate", charset="UTF-8")"}};
  return challenge;
}

}  // namespace ovate
