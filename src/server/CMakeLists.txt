# httplib calls getaddrinfo_a, which is in libanl before glibc 2.34.
ovate_module(server USES task LIBRARIES httplib::httplib anl)

# The console's files go into the program as they are.
file(GLOB console_files CONFIGURE_DEPENDS console/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${console_files})
foreach(path IN LISTS console_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} content)
  string(APPEND entries "      {\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT console_files.cpp @ONLY CONTENT [[
#include "server/console_files.h"

std::span<const ovate::ConsoleFile> ovate::console_files() {
  static constexpr ConsoleFile kFiles[] = {
@entries@  };
  return kFiles;
}
]])
target_sources(ovate_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp)
