#pragma once

#include <span>
#include <string_view>

#include "store/database.h"

namespace tidegate {

/// Step n takes a ledger from schema version n to n + 1. Released steps never change. They run
/// on PostgreSQL too, as postgres/postgres_schema.cc adapts them.
std::span<const std::string_view> LedgerMigrations();

/// Opens the ledger at `path`, creating it or bringing it up to date. A ledger from a later
/// tidegate is refused and left as it is.
Result<std::unique_ptr<Database>> OpenLedger(
    const Path& path, std::span<const std::string_view> migrations = LedgerMigrations());

}  // namespace tidegate
