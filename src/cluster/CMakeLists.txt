ovate_module(cluster USES column storage timeline LIBRARIES CURL::libcurl simdjson::simdjson)
