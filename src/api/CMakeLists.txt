tidegate_library(LINK OpenSSL::Crypto)
# Only its headers: the library is loaded when the server starts.
target_include_directories(tidegate_api PRIVATE ${libmicrohttpd_INCLUDE_DIRS})
tidegate_embed(tidegate_api openapi_json ${CMAKE_CURRENT_SOURCE_DIR}/v1/openapi.json)
