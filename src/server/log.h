#pragma once

#include <string_view>

#include "base/value.h"

namespace ovate {

/// Writes one line of JSON to standard error: the time, the level ("info", "warning" or "error"), the message, and the
/// members of `fields`.
void log_event(std::string_view level, std::string_view message, const Value& fields = Value::object());

}  // namespace ovate
