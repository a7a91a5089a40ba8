#pragma once

#include <map>
#include <string>
#include <vector>

#include "ecosystems/npm/tree_check.h"
#include "resolver/npm/lockfiles/patches.h"
#include "trustgraph/graph.h"
#include "verifier/npm/package_archive.h"

namespace tidegate::npm {

/// What the project's patches make of one release.
struct PatchedCopies {
  void AddTo(Report& report, const Release& release) const;

  /// By the path of each copy that has patches.
  std::map<std::string, PackageArchive> archives;
  /// Without those that were passed over.
  PatchPlan applied;
  /// About what the patches add.
  std::vector<Finding> findings;
  std::vector<std::string> notes;
};

/// Empty, with the reason in `report`, if the patches do not fit the tree.
PatchPlan PlanPatches(const LockTree& tree, Report& report);

/// Code::kBadInput if a patch does not apply. Thread-safe.
Result<PatchedCopies> PatchCopies(const Admission& admission, const LockedRelease& locked,
                                  const PackageArchive& archive, const PatchPlan& plan);

/// Applies and judges the patches of the admitted releases, and opens no other archive.
void CheckPatches(Context& context, const LockTree& tree, const CheckedTree& checked,
                  Report& report);

void AddPatches(const std::vector<const Patch*>& patches, trust::Package& package);

}  // namespace tidegate::npm
