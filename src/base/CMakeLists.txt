ovate_module(base LIBRARIES absl::flat_hash_map absl::strings FastFloat::fast_float mimalloc simdjson::simdjson simdutf::simdutf ${CMAKE_DL_LIBS})
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS OVATE_VERSION="${PROJECT_VERSION}")
