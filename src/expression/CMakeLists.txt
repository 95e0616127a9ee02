# Oniguruma comes with jq.
find_library(onig_LIBRARY onig REQUIRED)
ovate_module(expression USES time column LIBRARIES absl::flat_hash_map re2::re2 absl::inlined_vector simdutf::simdutf
                                                   ${onig_LIBRARY})
