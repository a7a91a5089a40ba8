tidegate_library()

tidegate_embed(tidegate_runtime configure_sh ${CMAKE_CURRENT_SOURCE_DIR}/debian/guest/configure.sh)
