find_library(orc_LIBRARY orc REQUIRED)
ovate_module(typed_formats ON_DEMAND USES export
             LIBRARIES Arrow::arrow_shared FastFloat::fast_float Parquet::parquet_shared simdutf::simdutf system::isal
                       system::snappy ${orc_LIBRARY})
