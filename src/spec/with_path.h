#pragma once

#include "base/error.h"
#include "base/json_reader.h"

namespace ovate {

/// Gives the path of `json` to a BadRequest that `read` throws without one.
template <class Read>
auto at_path(const JsonReader& json, const Read& read) {
  try {
    return read();
  } catch (const BadRequest& error) {
    json.reject(error.what());
  }
}

/// What `parse` makes of a string. If it refuses, the message gains the string's JSON path.
template <class Parse>
auto with_path(const JsonReader& json, const Parse& parse) {
  const std::string source = json.as_string();
  return at_path(json, [&] { return parse(source); });
}

}  // namespace ovate
