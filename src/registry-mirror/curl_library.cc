#include "registry-mirror/curl_library.h"

namespace tidegate {

const CurlLibrary& Curl() {
  static const CurlLibrary library;
  return library;
}

}  // namespace tidegate
