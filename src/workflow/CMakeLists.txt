tidegate_library(LINK ZLIB::ZLIB)
