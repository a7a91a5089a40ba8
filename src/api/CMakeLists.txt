tidegate_library(LINK PkgConfig::libdeflate)
# Only their headers: the libraries are loaded on first use.
target_include_directories(tidegate_api PRIVATE ${libmicrohttpd_INCLUDE_DIRS} ${CURL_INCLUDE_DIRS})
tidegate_embed(tidegate_api openapi_json ${CMAKE_CURRENT_SOURCE_DIR}/v1/openapi.json)
include(web/Assets.cmake)
