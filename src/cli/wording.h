#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/value.h"
#include "time/interval.h"

namespace ovate {

/// 1,234,567.
std::string format_count(std::int64_t count);
/// "1 row", "2 rows".
std::string format_count(std::int64_t count, std::string_view noun);
/// 812 B, 1.5 MB.
std::string format_bytes(std::int64_t bytes);
/// 0.42 s, 3 min 20 s.
std::string format_seconds(double seconds);
/// As short as ISO 8601 allows: 2024-01-01/2024-01-02T06:00.
std::string format_short_interval(Interval interval);
/// What summarize_parts gives, as "3 segments, 1,200 rows, 1.5 MB, in 2024-01-01/2024-01-04".
std::string describe_summary(const Value& summary);

}  // namespace ovate
