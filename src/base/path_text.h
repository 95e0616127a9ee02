#pragma once

#include <algorithm>

#include "base/strings.h"

// These extend a path into nested data as Druid spells it: $.key, $['odd.key'], $[0].

namespace ovate {

inline void append_key(std::string& path, std::string_view key) {
  const bool is_plain =
      std::ranges::none_of(key, [](char c) { return c == '.' || c == '\'' || c == '"' || c == '[' || c == ']'; });
  path.append(is_plain ? "." : "['").append(key).append(is_plain ? "" : "']");
}

inline void append_position(std::string& path, std::int64_t position) {
  path += '[';
  append_number(path, position);
  path += ']';
}

}  // namespace ovate
