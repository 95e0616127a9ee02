#include "input/markers.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace ovate {

bool is_marker(std::string_view path) {
  static constexpr std::array<std::string_view, 13> kStarts{
      "_SUCCESS",        "_started_", "_committed_", "_metadata", "_common_metadata", "_temporary",    "_delta_log",
      "_spark_metadata", "__MACOSX",  ".DS_Store",   "._",        ".hive-staging",    ".spark-staging"};
  return std::ranges::any_of(split(path, '/'), [](std::string_view name) {
    return name.ends_with(".crc") || name.ends_with("_$folder$") ||
           std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
  });
}

}  // namespace ovate
