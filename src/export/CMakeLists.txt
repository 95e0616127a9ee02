ovate_module(export USES spec LIBRARIES Arrow::arrow_shared Parquet::parquet_shared simdjson::simdjson)
