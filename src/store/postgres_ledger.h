#pragma once

#include <cstdint>
#include <memory>

#include "store/database.h"
#include "store/postgres_connection.h"

namespace tidegate::postgres {

/// Connects on first use, and again after a connection breaks. What is true of this machine alone
/// goes in a file in `home`.
std::unique_ptr<Database> OpenDatabase(const DatabaseUrl& url, const Path& home);

/// Makes an empty ledger, unless there is one. Refuses a schema that holds anything else.
Status CreateSchema(Database& database);

/// Brings a ledger up to date. A missing one is never made here, since an empty ledger lacks the
/// fleet's rejections. One from a later tidegate is refused and left as it is.
Status UpdateSchema(Database& database);

/// Copies an SQLite ledger's rows into an empty one of the same version, and counts them. Leaves
/// out what is true of one machine alone. Call it within a transaction of each.
Result<std::uint64_t> CopyLedger(Database& source, Database& target);

}  // namespace tidegate::postgres
