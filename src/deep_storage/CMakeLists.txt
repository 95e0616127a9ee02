ovate_module(deep_storage USES storage segment timeline LIBRARIES system::xxhash system::zip)
