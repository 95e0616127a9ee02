#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "server/http.h"

namespace ovate {

/// Ends a request with a status of its own.
class HttpError : public Error {
 public:
  HttpError(int status, const std::string& message) : Error(message), status(status) {}

  int status;
};

class Router {
 public:
  /// What stood for the pattern's stars, in order.
  using Names = std::vector<std::string>;
  using Action = std::function<Response(const Request&, const Names&)>;

  /// `pattern` is a path in which a star stands for any one part. The first route that fits is taken.
  void add(std::string_view method, std::string_view pattern, Action action);
  Response answer(const Request& request) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> parts;
    Action action;
  };

  std::vector<Route> routes_;
};

}  // namespace ovate
