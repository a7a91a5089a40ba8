add_subdirectory(guest)

tidegate_library(EXCLUDE "/src/sandbox/guest/" LINK LibArchive::LibArchive)
add_dependencies(tidegate_sandbox tidegate_guest_init)
tidegate_embed(tidegate_sandbox guest_init ${CMAKE_CURRENT_BINARY_DIR}/guest/init)
