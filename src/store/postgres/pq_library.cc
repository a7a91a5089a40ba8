#include "store/postgres/pq_library.h"

#include <dlfcn.h>

namespace tidegate::postgres {

void* FindInPq(const char* name) {
  static void* const library = dlopen("libpq.so.5", RTLD_NOW);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

const PqLibrary& Pq() {
  static const PqLibrary library;
  return library;
}

Status LoadPq() {
  if (Pq().is_whole) return Ok{};
  return Error(Code::kSystem, "cannot load libpq.so.5, which a ledger in PostgreSQL needs")
      .Hint("install libpq5");
}

}  // namespace tidegate::postgres
