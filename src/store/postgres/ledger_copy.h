#pragma once

#include <cstdint>

#include "store/database.h"

namespace tidegate::postgres {

/// Copies an SQLite ledger's rows into an empty one of the same version, and counts them. Leaves
/// out what is true of one machine alone. Call it within a transaction of each.
Result<std::uint64_t> CopyLedger(Database& source, Database& target);

}  // namespace tidegate::postgres
