ovate_module(input USES deep_storage expression
             LIBRARIES absl::flat_hash_map hwy::hwy re2::re2 simdjson::simdjson simdutf::simdutf system::bz2
                       system::isal system::jq system::lzma system::snappy system::zip zstd::libzstd_shared)
