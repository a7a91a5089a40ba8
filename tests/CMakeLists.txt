find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
list(FILTER sources EXCLUDE REGEX "/fuzz/libfuzzer/")
set(product tidegate_api)

# Sanitized code is slow to compile, so these builds stop below the workflow, with every parser in.
if(TIDEGATE_UNIT_TESTS_ONLY)
  list(FILTER sources EXCLUDE REGEX "/tests/(agreement|api|cli|docs|ecosystems|packaging|pipeline|runtime|sandbox|workflow)/|/support/[a-z_]*world\\.")
  file(GLOB_RECURSE shell_parser CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/api/hook/*.cc)
  list(FILTER shell_parser EXCLUDE REGEX "/(judge|pinned_command|protocol)\\.cc$")
  tidegate_join_sources(shell_parser ${PROJECT_SOURCE_DIR}/src)
  add_library(tidegate_parsers STATIC ${shell_parser})
  target_link_libraries(tidegate_parsers PUBLIC tidegate_trustgraph)
  target_compile_definitions(tidegate_parsers INTERFACE TIDEGATE_UNIT_TESTS_ONLY)
  set(product tidegate_parsers)
endif()

if(TIDEGATE_SANITIZERS MATCHES "fuzzer")
  file(GLOB sources CONFIGURE_DEPENDS fuzz/*targets.cc fuzz/libfuzzer/*.cc)
  tidegate_join_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  add_executable(tidegate_fuzz ${sources})
  target_include_directories(tidegate_fuzz PRIVATE .)
  target_link_libraries(tidegate_fuzz PRIVATE ${product} -fsanitize=fuzzer)
  return()
endif()

tidegate_join_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(tidegate_tests ${sources})
if(NOT TIDEGATE_UNIT_TESTS_ONLY)
  add_dependencies(tidegate_tests tidegate)
endif()
target_include_directories(tidegate_tests PRIVATE .)
# Tests compile three times as fast unoptimised, and spend their time in the product anyway.
target_compile_options(tidegate_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(tidegate_tests PRIVATE
  ${product} Catch2::Catch2 LibArchive::LibArchive PkgConfig::libmicrohttpd ZLIB::ZLIB)

# Catch2 v2 cannot skip, so a test that must prints this and returns. A failure stays one.
catch_discover_tests(tidegate_tests PROPERTIES
  SKIP_REGULAR_EXPRESSION "SKIPPED: .*(All tests passed|assertions: - none -)"
  TIMEOUT 600)

configure_file(api/mcp/sdk_story.py sdk_story.py COPYONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/testdata/fuzz ${CMAKE_CURRENT_BINARY_DIR}/fuzz-inputs SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/testdata/released-home ${CMAKE_CURRENT_BINARY_DIR}/released-home
  SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/testdata/hijacks ${CMAKE_CURRENT_BINARY_DIR}/hijacks SYMBOLIC)
foreach(example github-actions.yml gitlab-ci.yml)
  configure_file(${PROJECT_SOURCE_DIR}/examples/ci/${example} examples/ci/${example} COPYONLY)
endforeach()
configure_file(api/web/browser.py web/browser.py COPYONLY)
configure_file(api/web/stories.py web/stories.py COPYONLY)

if(NOT TIDEGATE_UNIT_TESTS_ONLY)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${CMAKE_CURRENT_BINARY_DIR}/manual SYMBOLIC)
  add_test(NAME TheManualsLinksLeadSomewhere COMMAND ${PROJECT_SOURCE_DIR}/scripts/check_links.py)
  add_test(NAME TheReferenceAgreesWithTheProgram
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/generate_reference.py --check --program $<TARGET_FILE:tidegate>)
endif()
