ovate_module(cli USES server LIBRARIES CLI11::CLI11)

add_executable(ovate main.cpp)
target_link_libraries(ovate PRIVATE libovate mimalloc)
add_dependencies(ovate libraries)
