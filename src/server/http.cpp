#include "server/http.h"

#include "base/json.h"
#include "base/strings.h"
#include "storage/http_client.h"
#include "storage/uri.h"

namespace ovate {

std::vector<std::string> Request::path_parts() const {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path(), '/')) {
    if (!part.empty()) parts.push_back(percent_decode(part));
  }
  return parts;
}

std::optional<std::string> Request::header(std::string_view name) const { return find_header(headers, name); }

std::optional<std::string> Request::parameter(std::string_view name) const {
  for (const auto& [key, value] : parameters) {
    if (key == name) return value;
  }
  return std::nullopt;
}

Response Response::json(const Value& body, int status) {
  return {.status = status, .content_type = "application/json", .body = to_json(body)};
}

Response Response::text(std::string body) {
  return {.content_type = "text/plain; charset=utf-8", .body = std::move(body)};
}

Response Response::error(int status, std::string_view message) {
  return json(Value::object({{"error", message}}), status);
}

}  // namespace ovate
