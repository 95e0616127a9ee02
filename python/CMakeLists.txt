# Lays the package out in python/ovate of the build folder, ready to import.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
file(GLOB nanobind_ROOT ${CMAKE_PREFIX_PATH}/lib/python3.*/site-packages/nanobind)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/ovate)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native STABLE_ABI NB_DOMAIN ovate NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE libovate)
add_dependencies(_native libraries)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ovate ovate/*)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ovate/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_ovate_command.py ${CMAKE_CURRENT_BINARY_DIR}/_ovate_command.py SYMBOLIC)

# A wheel has a C++ runtime of its own. Here the toolchain's must be loaded before DuckDB, say, loads the system's.
file(CONFIGURE OUTPUT sitecustomize.py CONTENT "import ctypes\nctypes.CDLL('${CMAKE_PREFIX_PATH}/lib/libstdc++.so.6')\n")
