# Each folder here tests the folder of src/ with the same name, as the program FOLDER_test.
find_package(GTest REQUIRED)
enable_testing()
add_custom_target(unit_tests)

file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_test ${sources})
    # The tests' own code compiles twice as fast unoptimized; the code under test keeps the build's flags.
    target_compile_options(${folder}_test PRIVATE -O0)
    target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${folder}_test PRIVATE ovate_${folder} GTest::gtest_main)
    add_dependencies(unit_tests ${folder}_test)
  endif()
endforeach()
target_include_directories(aggregate_test SYSTEM PRIVATE $<TARGET_PROPERTY:ovate_aggregate,INCLUDE_DIRECTORIES>)

add_executable(fuzz ../fuzz/fuzz.cpp ../fuzz/targets.cpp)
target_link_libraries(fuzz PRIVATE libovate)
add_dependencies(fuzz libraries)
