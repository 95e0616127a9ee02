find_library(orc_LIBRARY orc REQUIRED)
ovate_module(input USES bridge deep_storage expression
             LIBRARIES absl::flat_hash_map Arrow::arrow_shared hwy::hwy Parquet::parquet_shared re2::re2
                       simdjson::simdjson simdutf::simdutf system::bz2 system::isal system::jq system::lzma
                       system::snappy system::zip zstd::libzstd_shared ${orc_LIBRARY})
