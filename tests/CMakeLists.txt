find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
tidegate_join_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(tidegate_tests ${sources})
add_dependencies(tidegate_tests tidegate)
target_include_directories(tidegate_tests PRIVATE .)
# Tests compile three times as fast unoptimised, and spend their time in the product anyway.
target_compile_options(tidegate_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(tidegate_tests PRIVATE
  tidegate_api Catch2::Catch2 LibArchive::LibArchive PkgConfig::libmicrohttpd ZLIB::ZLIB)

# Catch2 v2 cannot skip, so a test that must prints this and returns.
catch_discover_tests(tidegate_tests PROPERTIES
  SKIP_REGULAR_EXPRESSION "SKIPPED: "
  TIMEOUT 600)

configure_file(api/mcp/sdk_story.py sdk_story.py COPYONLY)
foreach(example github-actions.yml gitlab-ci.yml)
  configure_file(${PROJECT_SOURCE_DIR}/examples/ci/${example} examples/ci/${example} COPYONLY)
endforeach()
configure_file(api/web/browser.py web/browser.py COPYONLY)
configure_file(api/web/stories.py web/stories.py COPYONLY)
