tidegate_library(LINK CURL::libcurl simdjson::simdjson)
