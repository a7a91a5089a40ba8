#pragma once

// Resolves a project as npm does. The result depends only on the files and the source's answers.

#include <set>
#include <string>
#include <vector>

#include "resolver/npm/resolve/source.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {

struct ResolveInput {
  /// From LoadWorkspace().
  std::vector<ProjectFolder> workspace;
  /// The text of a package-lock, whose pins are kept where they fit.
  std::optional<std::string> lockfile;
  /// The names to be chosen again although they are pinned.
  std::set<std::string> update;
  bool fill_hashes = false;
  bool legacy_peer_deps = false;
};

/// An answer of the source that the result rests on.
struct Choice {
  PackagePtr package;
  /// The packages through which the project reaches it, from the top.
  std::vector<std::string> via;
};

struct Resolution {
  /// Empty if any of the choices is a failure.
  std::string lockfile;
  std::vector<Choice> choices;
  /// Each peer dependency deep in the tree that lost a conflict and stays unmet.
  std::vector<std::string> unmet_peers;
};

/// A conflict that the project can settle is an error with Code::kUnavailable.
Result<Resolution> Resolve(const ProjectFiles& files, const ResolveInput& input,
                           PackageSource& source);

}  // namespace tidegate::npm
