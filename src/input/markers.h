#pragma once

#include <string_view>

namespace ovate {

/// Whether a relative path is, or lies in, something that Hadoop, Spark, Hive or macOS leaves beside data. Other hidden
/// names may be data, which Druid would read.
bool is_marker(std::string_view path);

}  // namespace ovate
