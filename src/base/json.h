#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/value.h"

namespace ovate {

inline constexpr std::size_t kMaxJsonDepth = 200;

/// Parses one document. Of equal keys the last wins; a whole number beyond 64 bits becomes a double.
/// Throws BadRequest naming the line and column.
Value parse_json(std::string_view json);

/// Writes as Jackson does: Java's spelling of doubles, NaN and the infinities as strings, bytes as Base64.
std::string to_json(const Value& value);
std::string to_indented_json(const Value& value);
void append_json(std::string& out, const Value& value);
void append_json_string(std::string& out, std::string_view text);

}  // namespace ovate
