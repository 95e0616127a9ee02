# The libraries of environment.yml.
foreach(package IN ITEMS absl Arrow CLI11 CURL FastFloat fmt httplib hwy mimalloc Parquet re2 simdjson simdutf zstd)
  find_package(${package} REQUIRED)
endforeach()

# These ship no CMake package. Their headers lie beside the others.
foreach(library IN ITEMS bz2 crypto isal jq lz4 lzf lzma snappy sqlite3 xxhash zip)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  add_library(system::${library} UNKNOWN IMPORTED)
  set_target_properties(system::${library} PROPERTIES IMPORTED_LOCATION ${${library}_LIBRARY})
endforeach()
