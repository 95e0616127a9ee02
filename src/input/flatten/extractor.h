#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace ovate {

/// How a flattened field is got from a row. The plain keys at the start are kept apart, so that a reader need not build
/// what lies beside them.
struct Extractor {
  std::vector<std::string> keys;
  /// Applied to the value that the keys lead to, or to null if there is none. May be empty.
  std::function<Value(const Value&)> rest;
  /// It has a filter such as [?(@.key)], which in Druid lets everything through.
  bool tests_presence = false;
};

/// JSONPath, in the dialect of Jayway's library, which Druid uses. Throws BadRequest.
Extractor compile_json_path(std::string_view path);

/// Gives the first result of a jq program, which can see neither files nor the environment. Throws BadRequest.
Extractor compile_jq(std::string_view program);

}  // namespace ovate
