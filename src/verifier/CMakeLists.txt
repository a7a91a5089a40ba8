tidegate_library(LINK OpenSSL::Crypto PkgConfig::libdeflate ZLIB::ZLIB)
