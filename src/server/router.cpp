#include "server/router.h"

#include <algorithm>

#include "base/strings.h"

namespace ovate {

void Router::add(std::string_view method, std::string_view pattern, Action action) {
  routes_.push_back({std::string(method), Request{.target = std::string(pattern)}.path_parts(), std::move(action)});
}

Response Router::answer(const Request& request) const {
  const std::vector<std::string> parts = request.path_parts();
  const auto fits = [](const std::string& pattern, const std::string& part) {
    return pattern == "*" || pattern == part;
  };
  std::vector<std::string> other_methods;
  for (const Route& route : routes_) {
    if (!std::ranges::equal(route.parts, parts, fits)) continue;
    if (route.method != request.method) {
      other_methods.push_back(route.method);
      continue;
    }
    Names names;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (route.parts[i] == "*") names.push_back(parts[i]);
    }
    return route.action(request, names);
  }
  if (other_methods.empty())
    return Response::error(404, text("ovate has no endpoint {}", quoted_excerpt(request.path())));
  Response refusal = Response::error(405, "this endpoint takes " + join(other_methods, " or "));
  refusal.headers = {{"Allow", join(other_methods, ", ")}};
  return refusal;
}

}  // namespace ovate
