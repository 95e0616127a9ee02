ovate_module(aggregate USES expression)

# Apache DataSketches is not on conda-forge.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python3_EXECUTABLE} -m tools.datasketches WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE datasketches OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(ovate_aggregate SYSTEM PRIVATE ${datasketches})
