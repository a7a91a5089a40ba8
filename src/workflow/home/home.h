#pragma once

// Opening a home. What it has had and now lacks is an error until the operator confirms it: its
// policy, ledger, feeds or fleet, or the home itself.

#include <memory>
#include <string>
#include <vector>

#include "pipeline/context.h"

namespace tidegate {

struct ContextOptions {
  /// Empty for the default of each.
  Path home;
  Path policy_file;
  bool offline = false;
};

Result<Path> HomeFor(const ContextOptions& options);
Result<std::unique_ptr<Context>> OpenContext(const ContextOptions& options, Progress& progress);
/// The same, under a policy that was read before. Reads the feeds and the decisions of this moment.
/// A home in a fleet gets the fleet's blobs.
Result<std::unique_ptr<Context>> OpenContextUnder(Policy policy, const Path& home,
                                                  Progress& progress);

/// For the hook and the MCP server, which nobody watches as they start: fails if their home has
/// gone, even if another command has since made an empty one in its place.
Status CheckAgentsHome(const ContextOptions& options);

/// Makes a restored home count as the one that this account's agents had, even if its backup is
/// older than their first use.
Status TakeAsAgentsHome(const Path& home);

/// Accepts all that the home has lost, logs that, and returns a sentence for each loss.
Result<std::vector<std::string>> ConfirmLosses(const ContextOptions& options, Progress& progress);

/// A folder in the home, not yet made, for files that must make way.
Path SetAsideFolder(const Path& home);

}  // namespace tidegate
