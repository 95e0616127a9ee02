#pragma once

#include <string_view>

#include "base/nested_path.h"
#include "base/value.h"

namespace ovate {

/// Reads the part of JSONPath that Druid's nested columns take: $.a['b'][0]. Throws BadRequest.
NestedPath parse_nested_path(std::string_view path);
/// The same in jq's spelling: .a."b"[0].
NestedPath parse_nested_jq_path(std::string_view path);
/// What lies at the path, or nullptr.
const Value* find_nested(const Value& root, const NestedPath& path);

}  // namespace ovate
