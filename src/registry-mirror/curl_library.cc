#include "registry-mirror/curl_library.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace tidegate {

void* FindInCurl(const char* name) {
  static void* const library = dlopen("libcurl.so.4", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw std::runtime_error(std::string("cannot load ") + name +
                             " from libcurl.so.4; install libcurl4, version 7.85 or later");
  }
  return function;
}

const CurlLibrary& Curl() {
  static const CurlLibrary library;
  return library;
}

}  // namespace tidegate
