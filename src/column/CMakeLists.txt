ovate_module(column USES base LIBRARIES FastFloat::fast_float hwy::hwy_contrib)
