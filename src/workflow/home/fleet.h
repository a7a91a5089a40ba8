#pragma once

// A home in a fleet keeps its ledger in PostgreSQL, and its blobs in an OCI registry.

#include <cstdint>
#include <string>

#include "workflow/home/home.h"

namespace tidegate::fleet {

/// If the ledger is a fleet's, makes the home's blobs a cache of the fleet's. Sends nothing yet.
Status JoinIfShared(Context& context);

/// Notes that the home is in a fleet, or fails if it was and is back on its own ledger.
Status CheckStillInFleet(const Store& store);
/// Makes CheckStillInFleet() forget that it was.
Status LeaveFleet(const Path& home);

/// For a process that keeps a ledger open: no move begins until the descriptor closes, and one that
/// is under way is waited for.
Result<UniqueFd> HoldOffMoves(const Path& home);
/// For whatever puts another ledger in use. Fails if a process holds moves off.
Result<UniqueFd> LockOutServers(const Path& home);

struct Moved {
  /// An earlier run had committed it, and the counts are zero.
  bool was_done_before = false;
  std::uint64_t rows = 0;
  std::uint64_t blobs = 0;
  /// The hash of the audit log's last entry, which verified in PostgreSQL.
  std::string log_hash;
  /// Where the URL is kept from now on.
  Path url_file;
};

/// Copies a home's ledger into the PostgreSQL database that the environment or the home names, and
/// its blobs into `repository`. The ledger arrives whole or not at all, so after a failure this can
/// be run again. The home's own files stay.
Result<Moved> MoveHome(const ContextOptions& options, const std::string& repository,
                       Progress& progress);

}  // namespace tidegate::fleet
