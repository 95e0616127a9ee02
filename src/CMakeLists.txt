# One library for each folder. A folder may include only what it USES, and what those use; `./dev lint` checks.
# An ON_DEMAND one is loaded when it is first needed (base/on_demand.h). The others together make libovate.
function(ovate_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ON_DEMAND" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(arg_ON_DEMAND)
    add_library(ovate_${name} MODULE ${sources})
    set_target_properties(ovate_${name} PROPERTIES OUTPUT_NAME ovate_${name}-${PROJECT_VERSION})
    target_link_libraries(ovate_${name} PRIVATE libovate ${arg_LIBRARIES})
    target_link_options(ovate_${name} PRIVATE LINKER:--no-undefined,-Bsymbolic-functions)
    add_dependencies(libraries ovate_${name})
  else()
    list(TRANSFORM arg_USES PREPEND ovate_)
    add_library(ovate_${name} STATIC ${sources})
    target_include_directories(ovate_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(ovate_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LIBRARIES})
    target_link_libraries(libovate PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,ovate_${name}>)
    set_property(TARGET libovate PROPERTY LINK_LIBRARY_OVERRIDE_ovate_${name} WHOLE_ARCHIVE)
  endif()
endfunction()

add_library(libovate SHARED base/version.h)
set_target_properties(libovate PROPERTIES OUTPUT_NAME ovate LINKER_LANGUAGE CXX
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(libovate PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(libovate PUBLIC fmt::fmt)
target_link_options(libovate PRIVATE LINKER:--no-undefined,-Bsymbolic,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# What a program that links libovate needs beside it.
add_custom_target(libraries)

foreach(folder IN ITEMS base time column expression aggregate segment storage timeline deep_storage input ingest query
                        cluster catalog spec export task server cli typed_formats cloud_sdks)
  add_subdirectory(${folder})
endforeach()
