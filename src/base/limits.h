#pragma once

#include <cstdint>
#include <string_view>

// The resources that a user gives a job, through any interface.

namespace ovate {

inline constexpr std::int64_t kMaxThreads = 1024;

/// Such as 512M, 1.5GiB or 4096. Throws a BadRequest that names `option`.
std::int64_t parse_byte_size(std::string_view option, std::string_view given);

}  // namespace ovate
