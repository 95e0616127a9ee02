ovate_module(segment USES time column
             LIBRARIES absl::flat_hash_map simdutf::simdutf system::lz4 system::lzf zstd::libzstd)
# The encoders are plain loops, which only -O3 vectorizes.
target_compile_options(ovate_segment PRIVATE $<$<CONFIG:Release>:-O3>)
