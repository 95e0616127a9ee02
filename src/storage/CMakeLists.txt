ovate_module(storage USES base LIBRARIES Arrow::arrow_shared CURL::libcurl)
