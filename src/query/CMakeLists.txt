ovate_module(query USES aggregate deep_storage LIBRARIES absl::flat_hash_map)
