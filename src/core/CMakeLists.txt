tidegate_library(LINK LibArchive::LibArchive
  nlohmann_json::nlohmann_json OpenSSL::Crypto simdjson::simdjson tomlplusplus::tomlplusplus
  yaml-cpp ${utf8proc_library})
target_link_libraries(tidegate_core PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(tidegate_core PRIVATE TIDEGATE_VERSION="${PROJECT_VERSION}")

if(TIDEGATE_SANITIZERS)
  target_compile_options(tidegate_core PUBLIC
    -fsanitize=${TIDEGATE_SANITIZERS} -fno-sanitize-recover=all)
  target_link_options(tidegate_core PUBLIC -fsanitize=${TIDEGATE_SANITIZERS})
endif()
