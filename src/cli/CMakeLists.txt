ovate_module(cli USES server LIBRARIES CLI11::CLI11 indicators::indicators)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
  add_executable(ovate main.cpp)
  target_link_libraries(ovate PRIVATE ovate_cli mimalloc)
endif()
