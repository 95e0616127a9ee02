ovate_module(column USES base LIBRARIES FastFloat::fast_float hwy::hwy_contrib)
# Its loops over whole columns need the vectorizer of -O3.
target_compile_options(ovate_column PRIVATE $<$<CONFIG:Release>:-O3>)
