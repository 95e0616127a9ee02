#pragma once

#include <span>
#include <string_view>

namespace ovate {

struct ConsoleFile {
  std::string_view name;
  std::string_view content;
};

/// The files of console/, as they are. CMake writes the definition.
std::span<const ConsoleFile> console_files();

}  // namespace ovate
