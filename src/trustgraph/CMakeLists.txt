tidegate_library(LINK OpenSSL::Crypto)
