ovate_module(expression USES time column LIBRARIES absl::flat_hash_map re2::re2 absl::inlined_vector simdutf::simdutf)
