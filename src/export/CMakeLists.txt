ovate_module(export USES spec LIBRARIES simdjson::simdjson)
