# libpq gives only its headers: it is loaded on first use.
pkg_check_modules(libpq REQUIRED libpq)
tidegate_library(LINK SQLite::SQLite3 ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(tidegate_store SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})
