#include "expression/json_path.h"

#include "base/error.h"
#include "base/strings.h"
#include "column/convert.h"

namespace ovate {
namespace {

NestedPath parse_steps(std::string_view whole, std::string_view rest, char quote) {
  NestedPath path;
  const auto take_until = [&](std::string_view closing) {
    const std::size_t end = rest.find(closing);
    if (end == std::string_view::npos) refuse("the path {} lacks a closing {}", quoted_excerpt(whole), closing);
    std::string taken(rest.substr(0, end));
    rest.remove_prefix(end + closing.size());
    return taken;
  };
  const auto accept = [&](std::string_view opening) {
    return rest.starts_with(opening) && (rest.remove_prefix(opening.size()), true);
  };
  while (!rest.empty()) {
    if (accept(std::string{'[', quote})) {
      path.emplace_back(take_until(std::string{quote, ']'}));
    } else if (accept("[")) {
      const auto index = parse_long(take_until("]"));
      if (!index) refuse("the path {} may have only a number or a quoted name in brackets", quoted_excerpt(whole));
      path.emplace_back(*index);
    } else if (quote == '"' && accept(".\"")) {
      path.emplace_back(take_until("\""));
    } else if (accept(".")) {
      const std::string_view name = rest.substr(0, rest.find_first_of(".["));
      rest.remove_prefix(name.size());
      if (!name.empty()) path.emplace_back(std::string(name));
    } else {
      refuse("each step of the path {} must start with . or [", quoted_excerpt(whole));
    }
    if (quote == '"') accept("?");
  }
  return path;
}

}  // namespace

NestedPath parse_nested_path(std::string_view path) {
  if (path.empty()) return {};
  if (path[0] != '$') refuse("the path {} must start with $", quoted_excerpt(path));
  return parse_steps(path, path.substr(1), '\'');
}

NestedPath parse_nested_jq_path(std::string_view path) { return parse_steps(path, path, '"'); }

const Value* find_nested(const Value& root, const NestedPath& path) {
  const Value* value = &root;
  for (const auto& step : path) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      value = value->find(*key);
    } else {
      const std::int64_t size = value->is_array() ? std::ssize(value->as_array()) : 0;
      const std::int64_t index = std::get<std::int64_t>(step);
      value = index >= -size && index < size ? &value->as_array()[index < 0 ? index + size : index] : nullptr;
    }
    if (value == nullptr) break;
  }
  return value;
}

}  // namespace ovate
