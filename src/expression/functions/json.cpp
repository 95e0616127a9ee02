#include "base/json.h"

#include "base/path_text.h"
#include "expression/functions/text_argument.h"
#include "expression/json_path.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

/// A function of what lies at the path in the second argument. It gives null where there is nothing.
template <class Work>
Prepared at_path(const Arguments& arguments, Work work) {
  return {[path = parse_nested_path(arguments[1].as_string()), work](const Value& root) {
    const Value* found = find_nested(root, path);
    return found == nullptr || found->is_null() ? Value() : Value(work(*found));
  }};
}

Prepared json_value(const Arguments& arguments) {
  const Kind type = arguments.size() > 2 ? ColumnType::parse(arguments[2].as_string()).kind : Kind::Json;
  return at_path(arguments, [type](const Value& found) {
    return type_of(found) == Kind::Json ? Value() : try_cast(canonical(found), type).value_or(Value());
  });
}

Prepared json_query(const Arguments& arguments) {
  return at_path(arguments, [](const Value& found) { return found; });
}

Prepared json_query_array(const Arguments& arguments) {
  return at_path(arguments,
                 [](const Value& found) { return canonical(found.is_array() ? found : Value::array({found})); });
}

Prepared json_keys(const Arguments& arguments) {
  return at_path(arguments, [](const Value& found) {
    Value::Array keys;
    if (found.is_object()) {
      for (const auto& member : found.as_object()) keys.emplace_back(member.first);
    } else if (found.is_array()) {
      while (keys.size() < found.as_array().size()) keys.emplace_back(std::to_string(keys.size()));
    } else {
      return Value();
    }
    return Value(std::move(keys));
  });
}

void collect_paths(const Value& value, const std::string& path, Value::Array& paths) {
  if (value.is_object()) {
    for (const auto& [key, member] : value.as_object()) {
      std::string longer = path;
      append_key(longer, key);
      collect_paths(member, longer, paths);
    }
  } else if (type_of(value) == Kind::Json) {
    for (std::int64_t position = 0; const Value& item : value.as_array()) {
      std::string longer = path;
      append_position(longer, position++);
      collect_paths(item, longer, paths);
    }
  } else {
    paths.emplace_back(path);
  }
}

Value json_paths(const Arguments& arguments) {
  Value::Array paths;
  collect_paths(arguments[0], "$", paths);
  return paths;
}

Value json_object(const Arguments& arguments) {
  if (arguments.size() % 2 != 0) fail("each key needs a value");
  Value object = Value::object();
  for (std::size_t i = 0; i < arguments.size(); i += 2) object.set(arguments[i].as_string(), arguments[i + 1]);
  return object;
}

Value parse(const Arguments& arguments) {
  return arguments[0].is_null() ? Value() : parse_json(arguments[0].as_string());
}

Value try_parse(const Arguments& arguments) {
  if (!arguments[0].is_string()) return {};
  try {
    return parse_json(arguments[0].as_string());
  } catch (const Error&) {
    return {};
  }
}

void merge_into(Value& merged, const Value& more) {
  if (merged.is_array() && more.is_array()) {
    for (const Value& item : more.as_array()) merged.push_back(item);
  } else if (merged.is_object() && more.is_object()) {
    for (const auto& [key, member] : more.as_object()) {
      Value* existing = merged.find(key);
      merge_into(existing != nullptr ? *existing : merged.set(key, {}), member);
    }
  } else {
    merged = more;
  }
}

Value json_merge(const Arguments& arguments) {
  const auto document = [&](std::size_t i) {
    return arguments[i].is_string() ? parse_json(arguments[i].as_string()) : arguments[i];
  };
  if (arguments[0].is_null()) fail("the first argument is null");
  Value merged = document(0);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (!arguments[i].is_null()) merge_into(merged, document(i));
  }
  return merged;
}

Value to_json_string(const Arguments& arguments) { return arguments[0].is_null() ? Value() : to_json(arguments[0]); }

constexpr Function kFunctions[] = {
    prepared("json_value", 2, 3, Gives::Named, json_value),
    prepared("json_query", 2, 2, Gives::Json, json_query),
    prepared("json_query_array", 2, 2, Gives::Json, json_query_array),
    prepared("json_keys", 2, 2, Gives::Strings, json_keys),
    {"json_paths", 1, 1, Gives::Strings, json_paths},
    {"json_object", 0, kAnyCount, Gives::Json, json_object},
    {"json_merge", 2, kAnyCount, Gives::Json, json_merge},
    {"parse_json", 1, 1, Gives::Json, parse},
    {"try_parse_json", 1, 1, Gives::Json, try_parse},
    {"to_json_string", 1, 1, Gives::String, to_json_string},
};

}  // namespace

std::span<const Function> json_functions() { return kFunctions; }

}  // namespace ovate
