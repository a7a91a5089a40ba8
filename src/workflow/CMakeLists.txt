tidegate_library(LINK ZLIB::ZLIB)
tidegate_embed(tidegate_workflow build_wheel_py ${CMAKE_CURRENT_SOURCE_DIR}/pypi/guest/build_wheel.py)
tidegate_embed(tidegate_workflow compile_bytecode_py
  ${CMAKE_CURRENT_SOURCE_DIR}/pypi/guest/compile_bytecode.py)
