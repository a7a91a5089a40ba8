#include "core/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace tidegate {

void* FindFunction(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_NOW);
  return loaded != nullptr ? dlsym(loaded, name) : nullptr;
}

void* RequireFunction(const char* library, const char* name, std::string_view package) {
  if (void* function = FindFunction(library, name)) return function;
  throw std::runtime_error(
      fmt::format("cannot load {} from {}; install {}", name, library, package));
}

}  // namespace tidegate
