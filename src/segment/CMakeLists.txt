ovate_module(segment USES time column
             LIBRARIES absl::flat_hash_map hwy::hwy_contrib roaring::roaring system::lz4 system::lzf zstd::libzstd)
