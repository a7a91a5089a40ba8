#pragma once

// Fills the tree with what is already decided: by the project's lockfile, or inside an archive.

#include <set>
#include <string>

#include "resolver/npm/resolve/graph.h"

namespace tidegate::npm {

struct PinOptions {
  /// The names to be chosen again.
  std::set<std::string> stale;
  bool fill_hashes = false;
};

/// Places every entry of the project's lockfile. Returns whether its text can stand if the tree
/// needs no change: it is of version 2 or 3, describes the project as it is, and gained no hash.
Result<bool> PlacePins(Graph& tree, std::string_view lockfile, const ProjectFiles& files,
                       PackageSource& source, const PinOptions& options);

/// Places what the archive of `owner` bundles, and what its shrinkwrap pins.
Status PlaceContents(Graph& tree, Node& owner, const ArchiveContents& contents);

}  // namespace tidegate::npm
