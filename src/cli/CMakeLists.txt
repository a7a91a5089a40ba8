tidegate_library(EXCLUDE "/main\\.cc$" LINK CLI11::CLI11)

add_executable(tidegate main.cc)
target_link_libraries(tidegate PRIVATE tidegate_cli)
set_target_properties(tidegate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
