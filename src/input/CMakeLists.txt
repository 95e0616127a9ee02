ovate_module(input USES bridge deep_storage expression
             LIBRARIES absl::flat_hash_map Arrow::arrow_shared hwy::hwy Parquet::parquet_shared re2::re2
                       simdjson::simdjson simdutf::simdutf system::isal system::jq system::zip)
