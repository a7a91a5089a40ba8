#include "store/postgres/pq_library.h"

namespace tidegate::postgres {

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
