# The shim is no .cc file, so that the sandbox library does not take it for one of its own. It links
# against nothing, because it runs with the image's C library and not with this machine's.
add_library(statx_shim MODULE statx_shim.cpp)
target_link_libraries(statx_shim PRIVATE tidegate_options)
target_link_options(statx_shim PRIVATE -nostdlib -s)

add_library(tidegate_statx_shim STATIC)
add_dependencies(tidegate_statx_shim statx_shim)
tidegate_embed(tidegate_statx_shim statx_shim ${CMAKE_CURRENT_BINARY_DIR}/libstatx_shim.so)
target_link_libraries(tidegate_sandbox PRIVATE tidegate_statx_shim)
