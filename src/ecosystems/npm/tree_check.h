#pragma once

#include <map>
#include <string>
#include <vector>

#include "gate/report.h"
#include "pipeline/context.h"
#include "registry-mirror/npm/packument.h"
#include "resolver/npm/selection.h"
#include "verifier/verified_archive.h"

namespace tidegate::npm {

/// An admitted release, as the lockfile has it.
struct LockedRelease {
  const Release& release() const { return admitted.release(); }

  AdmittedRelease admitted;
  ReleaseFacts facts;
  /// The lockfile's hashes, then the registry's.
  std::vector<Pin> pins;
  /// Where it is installed.
  std::vector<std::string> paths;
};

struct CheckedTree {
  PathSet selected;
  std::vector<LockedRelease> admitted;
  /// What the gate was told about each release.
  std::vector<Candidate> candidates;
};

/// Judges every entry that would be installed, and puts every finding in `report`. In `tree`, what
/// the lockfile says of each release's dependencies gives way to what the registry says. An archive
/// is fetched only to settle whether an entry is needed; one that is not is judged, but not
/// selected.
CheckedTree CheckTree(Context& context, LockTree& tree, const Target& target, Omit omit,
                      Report& report);

/// Judges every entry, for all platforms and groups, by local lists alone. With no registry to ask,
/// the lockfile's word is taken for what depends on what, and the report says so.
void CheckNamesInTree(Context& context, const LockTree& tree, Report& report);

enum class Rows : std::uint8_t { kWithFindings, kAll };
/// Adds to rows the way by which the project reaches each.
void AddDependencyPaths(const LockTree& tree, Report& report, Rows rows = Rows::kWithFindings);

}  // namespace tidegate::npm
