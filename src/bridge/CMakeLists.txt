ovate_module(bridge USES time column LIBRARIES Arrow::arrow_shared FastFloat::fast_float simdutf::simdutf)
