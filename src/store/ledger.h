#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "store/database.h"

namespace tidegate {

/// Step n takes a ledger from schema version n to n + 1. Released steps never change. They run
/// on PostgreSQL too, as postgres_ledger.cc adapts them.
std::span<const std::string_view> LedgerMigrations();

/// Opens the ledger at `path`, creating it or bringing it up to date. A ledger from a later
/// tidegate is refused and left as it is.
Result<std::unique_ptr<Database>> OpenLedger(
    const Path& path, std::span<const std::string_view> migrations = LedgerMigrations());

// A home's own ledger. It is made before blobs/sha256, so a home with that folder has had one.

Path LedgerPath(const Path& home);

/// Fails if the home has had a ledger, and the file is now missing or holds no table.
Status CheckLedgerIsKept(const Path& home);

/// Makes a ledger only for a home that never had one.
Result<std::unique_ptr<Database>> OpenOwnLedger(const Path& home);

/// Gives the home an empty ledger, after MoveLedgerAside().
Status ReplaceLostLedger(const Path& home, const Path& aside);

/// Moves whatever is left of the ledger to `folder`, which is made if there is anything.
Status MoveLedgerAside(const Path& home, const Path& folder);

}  // namespace tidegate
