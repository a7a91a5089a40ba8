tidegate_library(LINK PkgConfig::libdeflate ZLIB::ZLIB)
