#pragma once

#include <optional>
#include <string_view>

#include "input/input_spec.h"

namespace ovate {

/// The typed format that a file's first bytes show, if any.
std::optional<InputFormat::Kind> binary_kind(std::string_view head);
/// Of a typed format.
std::string_view format_name(InputFormat::Kind kind);

}  // namespace ovate
