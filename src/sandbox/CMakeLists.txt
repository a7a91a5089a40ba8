tidegate_library(EXCLUDE "/src/sandbox/(filters|guest|warden)/"
  LINK LibArchive::LibArchive OpenSSL::Crypto PkgConfig::libdeflate)
tidegate_embed(tidegate_sandbox decoys ${PROJECT_SOURCE_DIR}/allowlists/decoys.toml)

# Builds a subfolder as a program, and compiles that into the library as `symbol`. It is static,
# because it runs where our libraries are not, and so may use only the header-only parts of core.
function(tidegate_embed_program symbol subfolder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${subfolder}/*.cc ${subfolder}/*.h)
  tidegate_join_sources(files ${PROJECT_SOURCE_DIR}/src)
  set(program tidegate_${symbol})
  add_executable(${program} ${files})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${program} PRIVATE tidegate_options)
  target_link_options(${program} PRIVATE -static -s LINKER:--gc-sections)
  add_dependencies(tidegate_sandbox ${program})
  tidegate_embed(tidegate_sandbox ${symbol} ${CMAKE_CURRENT_BINARY_DIR}/${program})
endfunction()

tidegate_embed_program(guest_init guest)
tidegate_embed_program(jail_warden warden)

add_executable(tidegate_filters filters/main.cc)
set_target_properties(tidegate_filters PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tidegate_filters PRIVATE tidegate_options PkgConfig::libseccomp)

function(tidegate_embed_filter program name)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf)
  add_custom_command(OUTPUT ${file} COMMAND tidegate_filters ${name} > ${file} DEPENDS tidegate_filters)
  tidegate_embed(${program} ${name}_filter ${file})
endfunction()

tidegate_embed_filter(tidegate_guest_init watch)
tidegate_embed_filter(tidegate_jail_warden jail)
tidegate_embed_filter(tidegate_jail_warden stand_in)

# The guest serves HTTPS. It never has OpenSSL load a module or look up a name, which in a static
# program would need the host's libraries.
pkg_check_modules(openssl REQUIRED openssl)
target_link_libraries(tidegate_guest_init PRIVATE ${openssl_STATIC_LIBRARIES})
foreach(function dlopen getaddrinfo gethostbyname)
  target_link_options(tidegate_guest_init PRIVATE
    LINKER:--wrap=${function},--defsym=__wrap_${function}=abort)
endforeach()
