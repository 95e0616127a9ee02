#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/value.h"

namespace ovate {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  /// The path and the query string, as they were sent.
  std::string target;
  NamedTexts headers;
  /// Of the query string, decoded.
  NamedTexts parameters;
  std::string body;
  /// Whether the client has hung up. Only for the thread that handles the request.
  std::function<bool()> is_abandoned;

  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  /// The decoded parts of the path between slashes, less the empty ones.
  std::vector<std::string> path_parts() const;
  /// By a name in any letter case.
  std::optional<std::string> header(std::string_view name) const;
  std::optional<std::string> parameter(std::string_view name) const;
  bool has(std::string_view parameter_name) const { return parameter(parameter_name).has_value(); }
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  NamedTexts headers;
  /// If set, gives the pieces that follow `body`, and then nothing. If it throws, the connection is cut before the last
  /// chunk, so that the client cannot take the reply for a whole one.
  std::function<std::optional<std::string>()> more;

  static Response json(const Value& body, int status = 200);
  static Response text(std::string body);
  /// Druid's {"error": message}.
  static Response error(int status, std::string_view message);
};

using Handler = std::function<Response(const Request&)>;

}  // namespace ovate
