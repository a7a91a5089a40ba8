#include "api/http/mhd_library.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace tidegate::api {

void* FindInMhd(const char* name) {
  static void* const library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw std::runtime_error(std::string("cannot load ") + name +
                             " from libmicrohttpd.so.12; install libmicrohttpd12");
  }
  return function;
}

const MhdLibrary& Mhd() {
  static const MhdLibrary library;
  return library;
}

}  // namespace tidegate::api
