ovate_module(ingest USES aggregate input LIBRARIES absl::flat_hash_map hwy::hwy_contrib system::xxhash)
