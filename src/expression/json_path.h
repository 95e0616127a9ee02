#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/value.h"

namespace ovate {

/// A way into nested data: names of members, and indexes of items, which count from the end if negative.
using NestedPath = std::vector<std::variant<std::string, std::int64_t>>;

/// Reads the part of JSONPath that Druid's nested columns take: $.a['b'][0]. Throws BadRequest.
NestedPath parse_nested_path(std::string_view path);
/// The same in jq's spelling: .a."b"[0].
NestedPath parse_nested_jq_path(std::string_view path);
/// What lies at the path, or nullptr.
const Value* find_nested(const Value& root, const NestedPath& path);

}  // namespace ovate
