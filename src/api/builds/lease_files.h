#pragma once

// A process locks a file named for each lease that it holds. Another in the same home can then tell
// at once that it has died, and need not wait for the lease to expire.

#include <string>

#include "api/builds/job_table.h"

namespace tidegate::api {

/// Call it before claiming. Closing the descriptor gives the lease up as dead.
Result<UniqueFd> LockLeaseFile(const Path& home, const std::string& token);
/// For a lease that the ledger is known not to hold.
void RemoveLeaseFile(const Path& home, const std::string& token);

Status RevokeLeasesOfTheDead(const Path& home, const JobTable& table);

}  // namespace tidegate::api
