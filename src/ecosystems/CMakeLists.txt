tidegate_library(LINK OpenSSL::Crypto)

# The programs that an ecosystem runs in the guest: build_wheel.py is EMBEDDED_FILE(build_wheel_py).
file(GLOB programs CONFIGURE_DEPENDS */guest/*.*)
foreach(program IN LISTS programs)
  cmake_path(GET program FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} symbol)
  tidegate_embed(tidegate_ecosystems ${symbol} ${program})
endforeach()
