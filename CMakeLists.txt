cmake_minimum_required(VERSION 3.25)
project(tidegate VERSION 0.1.0 LANGUAGES CXX ASM)

option(TIDEGATE_BUILD_TESTS "Build the tests" OFF)
option(TIDEGATE_UNIT_TESTS_ONLY "Leave out the tests that need the workflow or the program" OFF)
option(TIDEGATE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(TIDEGATE_SANITIZERS "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
set(TIDEGATE_COMPILE_APART "" CACHE STRING
    "Regex of files to compile one by one and unoptimised, which is quicker while editing them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Assertions stay on: they guard our own invariants, in a program that parses hostile input.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=3")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(libmicrohttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(libseccomp REQUIRED IMPORTED_TARGET libseccomp>=2.5.4)
# Each shared library adds to every start, and the hook starts before each command of an agent.
foreach(name csv gumbo utf8proc)
  find_library(${name}_library NAMES lib${name}.a ${name} REQUIRED)
endforeach()

include(GNUInstallDirs)
include(cmake/Libraries.cmake)

foreach(folder IN LISTS TIDEGATE_FOLDERS)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(src/sandbox/gvisor)

if(TIDEGATE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Package.cmake)
