tidegate_library(LINK LibArchive::LibArchive
  nlohmann_json::nlohmann_json OpenSSL::Crypto simdjson::simdjson tomlplusplus::tomlplusplus
  yaml-cpp ${utf8proc_library})
target_link_libraries(tidegate_core PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(tidegate_core PRIVATE TIDEGATE_VERSION="${PROJECT_VERSION}")
tidegate_embed(tidegate_core popular_npm ${PROJECT_SOURCE_DIR}/allowlists/popular-npm.txt)
tidegate_embed(tidegate_core popular_pypi ${PROJECT_SOURCE_DIR}/allowlists/popular-pypi.txt)
tidegate_embed(tidegate_core python_imports ${PROJECT_SOURCE_DIR}/allowlists/python-imports.tsv)
tidegate_embed(tidegate_core python_stdlib ${PROJECT_SOURCE_DIR}/allowlists/python-stdlib.txt)

if(TIDEGATE_SANITIZERS)
  target_compile_options(tidegate_core PUBLIC
    -fsanitize=${TIDEGATE_SANITIZERS} -fno-sanitize-recover=all)
  target_link_options(tidegate_core PUBLIC -fsanitize=${TIDEGATE_SANITIZERS})
endif()
