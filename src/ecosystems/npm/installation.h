#pragma once

#include <map>
#include <string>

#include "core/archive_facts.h"
#include "ecosystems/npm/tree_check.h"
#include "imagebuild/npm/node_modules.h"
#include "imagebuild/oci_image.h"
#include "resolver/npm/lockfiles/patches.h"
#include "trustgraph/draft.h"

namespace tidegate::npm {

/// A tree whose archives have all been verified and put in place.
struct Installation {
  NodeModules modules;
  /// By path, every package whose files are there, bundled or smuggled ones too.
  std::map<std::string, ImagePackage> packages;
  /// Of the archives that were opened.
  std::map<Release, ArchiveFacts> facts;
  std::vector<AdmittedArchive> admitted;
  PatchPlan patches;
  /// By path, the folders of the project that OwnFiles is to copy there.
  std::map<std::string, std::string> copies;
};

/// Fetches, verifies and lays out the admitted releases. Whatever an archive carries inside it
/// passes the gate too. The result is whole only if `report` does not block afterwards.
Installation FetchAndLayOut(Context& context, const LockTree& tree, const CheckedTree& checked,
                            Report& report);

/// Adds each package whose files are there, and of the tree's other entries those in `also`. What a
/// workspace member needs is direct.
void AddToGraph(const LockTree& tree, const Installation& installed, const PathSet& also,
                trust::Draft& draft);

}  // namespace tidegate::npm
