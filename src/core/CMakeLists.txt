tidegate_library(LINK LibArchive::LibArchive
  nlohmann_json::nlohmann_json OpenSSL::Crypto simdjson::simdjson tomlplusplus::tomlplusplus
  yaml-cpp ${utf8proc_library})
target_link_libraries(tidegate_core PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(tidegate_core PRIVATE TIDEGATE_VERSION="${PROJECT_VERSION}")
file(GLOB popular_lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/allowlists/popular-*.txt
  ${PROJECT_SOURCE_DIR}/allowlists/established-*.txt)
foreach(list IN LISTS popular_lists)
  cmake_path(GET list STEM name)
  string(MAKE_C_IDENTIFIER ${name} symbol)
  tidegate_embed(tidegate_core ${symbol} ${list})
endforeach()
tidegate_embed(tidegate_core python_imports ${PROJECT_SOURCE_DIR}/allowlists/python-imports.tsv)
tidegate_embed(tidegate_core python_stdlib ${PROJECT_SOURCE_DIR}/allowlists/python-stdlib.txt)

if(TIDEGATE_SANITIZERS)
  target_compile_options(tidegate_core PUBLIC
    -fsanitize=${TIDEGATE_SANITIZERS} -fno-sanitize-recover=all)
  target_link_options(tidegate_core PUBLIC -fsanitize=${TIDEGATE_SANITIZERS})
endif()
