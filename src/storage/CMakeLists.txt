ovate_module(storage USES base LIBRARIES CURL::libcurl system::crypto)
