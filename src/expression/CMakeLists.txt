ovate_module(expression USES time column LIBRARIES absl::flat_hash_map re2::re2 roaring::roaring)
