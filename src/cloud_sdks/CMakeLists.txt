# Arrow brings these along. They serve only to find credentials.
foreach(library IN ITEMS aws-cpp-sdk-core aws-cpp-sdk-identity-management aws-cpp-sdk-sts azure-core azure-identity)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  list(APPEND sdk_libraries ${${library}_LIBRARY})
endforeach()
ovate_module(cloud_sdks ON_DEMAND USES storage LIBRARIES ${sdk_libraries})
