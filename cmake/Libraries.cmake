# How a folder under src/ becomes a library.

# Lowest first. A folder may use only those before it.
set(TIDEGATE_FOLDERS core store registry-mirror verifier gate resolver imagebuild sandbox
  trustgraph pipeline runtime ecosystems workflow api cli)

add_library(tidegate_options INTERFACE)
target_include_directories(tidegate_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tidegate_options INTERFACE _GLIBCXX_ASSERTIONS)
target_compile_options(tidegate_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  # Designated initialisers leave members at their defaults on purpose.
  "$<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers;-fstack-protector-strong>"
  # GCC 12 reports these inside std::string and std::optional for correct code.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${TIDEGATE_WARNINGS_AS_ERRORS}>>:-Werror>")
target_link_options(tidegate_options INTERFACE LINKER:-z,relro,-z,now LINKER:--as-needed)

# Fails when a file includes a header from a higher folder.
function(tidegate_check_direction folder files)
  list(FIND TIDEGATE_FOLDERS ${folder} position)
  list(SUBLIST TIDEGATE_FOLDERS ${position} -1 higher)
  list(POP_FRONT higher)
  list(JOIN higher "|" pattern)
  foreach(file IN LISTS files)
    file(STRINGS ${file} upward REGEX "^#include \"(${pattern})/")
    if(upward)
      message(FATAL_ERROR "${file} depends on a higher folder: ${upward}")
    endif()
  endforeach()
endfunction()

# Replaces the C++ files in the list named `list_name` by one generated file for each of their folders.
# Most of a small file's time goes into the standard library's templates, so this builds in under
# half the time, and lints in a fifth. The price: a folder's file-local names must differ.
function(tidegate_join_sources list_name include_root)
  set(joined "")
  set(folders "")
  foreach(file IN LISTS ${list_name})
    if(NOT file MATCHES "\\.cc$")
      continue()
    elseif(TIDEGATE_COMPILE_APART AND file MATCHES "${TIDEGATE_COMPILE_APART}")
      set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
      list(APPEND joined ${file})
      continue()
    endif()
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${include_root})
    cmake_path(GET file PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "all_${folder}" folder)
    list(APPEND folders ${folder})
    string(APPEND ${folder} "#include \"${file}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    file(CONFIGURE OUTPUT ${folder}.cc CONTENT "${${folder}}")
    list(APPEND joined ${CMAKE_CURRENT_BINARY_DIR}/${folder}.cc)
  endforeach()
  set(${list_name} ${joined} PARENT_SCOPE)
endfunction()

# Builds the current folder as tidegate_<folder>, over the folder below it and the given libraries.
function(tidegate_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "EXCLUDE" "LINK")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cc *.h)
  tidegate_check_direction(${folder} "${files}")
  if(arg_EXCLUDE)
    list(FILTER files EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  tidegate_join_sources(files ${PROJECT_SOURCE_DIR}/src)
  add_library(tidegate_${folder} STATIC ${files})
  target_link_libraries(tidegate_${folder} PUBLIC tidegate_options PRIVATE ${arg_LINK})

  list(FIND TIDEGATE_FOLDERS ${folder} position)
  if(position GREATER 0)
    math(EXPR position "${position} - 1")
    list(GET TIDEGATE_FOLDERS ${position} below)
    target_link_libraries(tidegate_${folder} PUBLIC tidegate_${below})
  endif()
endfunction()

# Compiles a file into a library. C++ reads it with EMBEDDED_FILE(symbol) from core/embedded.h.
function(tidegate_embed target symbol file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.s)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.s.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
