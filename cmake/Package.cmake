# What `cmake --install` installs, and the .deb that `cpack` makes of it.

set(packaging ${PROJECT_SOURCE_DIR}/packaging)

install(TARGETS tidegate)
install(FILES LICENSE README.md ${packaging}/debian/copyright TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(FILES ${packaging}/systemd/tidegate.service ${packaging}/systemd/tidegate-worker.service
  DESTINATION lib/systemd/system)
install(FILES ${packaging}/systemd/tidegate.conf DESTINATION lib/sysusers.d)
install(FILES ${packaging}/apparmor/tidegate DESTINATION ${CMAKE_INSTALL_DATADIR}/tidegate/apparmor)

# The full terms of what is compiled in, from the packages that it was taken from.
foreach(package libcli11-dev libcsv-dev libgumbo-dev libjs-d3 libutf8proc-dev nlohmann-json3-dev
    python3-xstatic-dagre)
  install(FILES /usr/share/doc/${package}/copyright TYPE DOC RENAME copyright.${package} OPTIONAL)
endforeach()

# Installs what a pipeline prints. Each argument after the path is an option of execute_process().
function(tidegate_install_output component path)
  list(JOIN ARGN "]] [[" pipeline)
  set(exclusion "")
  if(component STREQUAL debian)
    set(exclusion EXCLUDE_FROM_ALL)
  endif()
  install(CODE "
    set(file \"\${CMAKE_INSTALL_PREFIX}/${path}\")
    cmake_path(GET file PARENT_PATH folder)
    file(INSTALL DESTINATION \"\${folder}\" TYPE DIRECTORY FILES \"\")
    message(STATUS \"Installing: \$ENV{DESTDIR}\${file}\")
    execute_process([[${pipeline}]] OUTPUT_FILE \"\$ENV{DESTDIR}\${file}\" COMMAND_ERROR_IS_FATAL ANY)
    file(CHMOD \"\$ENV{DESTDIR}\${file}\" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${file}\")"
    COMPONENT ${component} ${exclusion})
endfunction()

# The program writes these from its own commands, so that they cannot go stale.
set(program $<TARGET_FILE:tidegate>)
set(share ${CMAKE_INSTALL_DATADIR})
tidegate_install_output(Unspecified ${CMAKE_INSTALL_MANDIR}/man1/tidegate.1.gz
  COMMAND ${program} manual COMMAND gzip -9n)
tidegate_install_output(Unspecified ${share}/bash-completion/completions/tidegate
  COMMAND ${program} completions bash)
tidegate_install_output(Unspecified ${share}/zsh/vendor-completions/_tidegate
  COMMAND ${program} completions zsh)
tidegate_install_output(Unspecified ${share}/fish/vendor_completions.d/tidegate.fish
  COMMAND ${program} completions fish)

# The component `debian` is only in the package.
install(FILES ${packaging}/policy.toml DESTINATION /etc/tidegate COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${packaging}/debian/lintian-overrides DESTINATION ${share}/lintian/overrides
  RENAME tidegate COMPONENT debian EXCLUDE_FROM_ALL)
tidegate_install_output(debian ${CMAKE_INSTALL_DOCDIR}/changelog.gz
  COMMAND gzip -9nc ${packaging}/debian/changelog)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} tidegate Unspecified / ${PROJECT_BINARY_DIR} tidegate debian /)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The tidegate maintainers <maintainers@tidegate.example>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "supply-chain gate and pinned-image builder for npm and PyPI")
set(CPACK_PACKAGE_DESCRIPTION "\
tidegate stops malicious, mistyped and invented packages before they are
fetched. It verifies the rest, watches their install scripts in disposable
microVMs with no network, and writes a content-addressed, read-only image.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see what is loaded on first use. Debian 13 and Ubuntu 24.04 say "t64".
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  "libcurl4t64 (>= 7.85) | libcurl4 (>= 7.85)" "libmicrohttpd12t64 | libmicrohttpd12" libpq5
  bubblewrap ca-certificates debian-archive-keyring gpgv procps qemu-system-x86
  "systemd-standalone-sysusers | systemd | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "apparmor, postgresql, runsc")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file conffiles postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/${file})
endforeach()
include(CPack)
