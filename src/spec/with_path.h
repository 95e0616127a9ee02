#pragma once

#include "base/error.h"
#include "base/json_reader.h"

namespace ovate {

/// What `parse` makes of a string. If it refuses, the message gains the string's JSON path.
template <class Parse>
auto with_path(const JsonReader& json, const Parse& parse) {
  const std::string source = json.as_string();
  try {
    return parse(source);
  } catch (const BadRequest& error) {
    json.reject(error.what());
  }
}

}  // namespace ovate
