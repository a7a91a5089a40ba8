#pragma once

#include <map>
#include <string>

#include "core/target.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/selection.h"

namespace tidegate::npm {

bool IsOmitted(const LockEntry& entry, Omit omit);

/// The entries that `npm ci` would install on `target`. An optional package that does not fit the
/// target, or that is among `failed`, goes; so do its dependants up to the optional edge, and all
/// that only they needed. A required package stays even if it does not fit.
PathSet SelectEntries(const LockTree& tree, const Target& target, Omit omit,
                      const PathSet& failed = {});

// A lockfile can list any package as a dependency of any other. An entry counts as needed only if
// manifests lead to it: the project's own, the registry's, or those in verified archives.

using Dependencies = std::map<std::string, Dependency>;

/// What a package's manifest depends on, with the optional peers that only "peerDependenciesMeta"
/// names, which pnpm and yarn honour.
Dependencies DeclaredDependencies(JsonView manifest);

/// Doubts each dependency that the lockfile gives `entry`, unless its manifest has `declared` it or
/// the project has added it.
void DoubtUndeclared(const LockTree& tree, const Dependencies& declared, LockEntry& entry);

/// Lifts the doubt from what another manifest of the same package has `declared`.
void ConfirmDeclared(const LockTree& tree, const Dependencies& declared, LockEntry& entry);

/// Those of `selected` that only doubted edges lead to, or none. Such an edge may still lead to a
/// release that is needed anyway, since pnpm and yarn mend some packages' manifests by themselves.
/// `shrinkwrapped` are known to be in a package's own shrinkwrap, and stay if that package does.
PathSet FindUnneeded(const LockTree& tree, const PathSet& selected, Omit omit,
                     const PathSet& shrinkwrapped);

/// Drops the doubted edges that lead to `unneeded` or nowhere. npm mends no manifests, so in its
/// formats a release loses all of its doubted edges.
void DropFalseEdges(const PathSet& unneeded, LockTree& tree);

}  // namespace tidegate::npm
