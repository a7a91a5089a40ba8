# The guest's first process. It is static, because it runs before any layer is mounted, and so may
# use only those parts of core that are headers alone.
file(GLOB files CONFIGURE_DEPENDS *.cc *.h)
add_executable(tidegate_guest_init ${files})
set_target_properties(tidegate_guest_init PROPERTIES
  OUTPUT_NAME init RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tidegate_guest_init PRIVATE tidegate_options)
target_link_options(tidegate_guest_init PRIVATE -static -s LINKER:--gc-sections)
