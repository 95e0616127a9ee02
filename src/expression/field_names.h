#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace ovate {

/// Appends those of `more` that `fields` lacks.
inline void add_fields(std::vector<std::string>& fields, std::span<const std::string> more) {
  for (const std::string& field : more) {
    if (std::ranges::find(fields, field) == fields.end()) fields.push_back(field);
  }
}

}  // namespace ovate
