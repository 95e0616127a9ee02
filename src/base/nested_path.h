#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace ovate {

/// A way into nested data: names of members, and indexes of items, which count from the end if negative.
using NestedPath = std::vector<std::variant<std::string, std::int64_t>>;

}  // namespace ovate
