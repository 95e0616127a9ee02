#pragma once

#include <string_view>

namespace ovate {

std::string_view version();

}  // namespace ovate
