# libcurl gives only its headers: it is loaded on first use, and --as-needed drops the link.
tidegate_library(LINK CURL::libcurl simdjson::simdjson ${gumbo_library} ${CMAKE_DL_LIBS})
