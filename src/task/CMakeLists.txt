ovate_module(task USES export spec LIBRARIES Arrow::arrow_shared Parquet::parquet_shared)
