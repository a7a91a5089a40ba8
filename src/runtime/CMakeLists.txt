tidegate_library()

tidegate_embed(tidegate_runtime configure_sh ${CMAKE_CURRENT_SOURCE_DIR}/debian/guest/configure.sh)
tidegate_embed(tidegate_runtime downloader_sh ${CMAKE_CURRENT_SOURCE_DIR}/load/guest/downloader.sh)
