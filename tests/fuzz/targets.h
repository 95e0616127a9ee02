#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ovate {

/// Gets the input as bytes and as a file. It may throw Error; anything else that goes wrong is a finding.
using FuzzTarget = void (*)(std::string_view bytes, const std::string& file);

const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace ovate
