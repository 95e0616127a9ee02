# The clouds' SDKs, which Arrow brings along, serve only to find credentials.
foreach(library IN ITEMS aws-cpp-sdk-core aws-cpp-sdk-identity-management aws-cpp-sdk-sts azure-core azure-identity crypto)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  list(APPEND credential_libraries ${${library}_LIBRARY})
endforeach()
ovate_module(storage USES base LIBRARIES CURL::libcurl ${credential_libraries})
