tidegate_library(LINK OpenSSL::Crypto PkgConfig::libdeflate ZLIB::ZLIB)
target_compile_definitions(tidegate_verifier PRIVATE ZLIB_CONST)
