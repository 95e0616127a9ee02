ovate_module(export USES bridge spec LIBRARIES Arrow::arrow_shared Parquet::parquet_shared simdjson::simdjson)
