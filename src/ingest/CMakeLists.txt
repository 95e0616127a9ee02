ovate_module(ingest USES aggregate input LIBRARIES absl::flat_hash_map system::xxhash)
# Its loops over whole columns need the vectorizer of -O3.
target_compile_options(ovate_ingest PRIVATE $<$<CONFIG:Release>:-O3>)
