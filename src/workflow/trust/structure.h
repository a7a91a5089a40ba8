#pragma once

// Puts each ecosystem's packages into a graph, with their hashes and what they depend on.

#include "trustgraph/draft.h"
#include "workflow/debian/runtime.h"
#include "workflow/npm/installation.h"
#include "workflow/pypi/package_set.h"

namespace tidegate::trust {

/// Adds each package whose files are there, and of the tree's other entries those in `also`. What a
/// workspace member needs is direct.
void AddNpmTree(const npm::LockTree& tree, const npm::Installation& installed,
                const npm::PathSet& also, Draft& draft);

/// A requirement also leads to a Python package that is in the draft but not in `set`. With no
/// roots, each package that no other needs counts as direct.
void AddPythonSet(const pypi::PackageSet& set, pypi::Roots roots, const Target& target,
                  Draft& draft);

void AddRuntime(const PinnedRuntime& runtime, Draft& draft);

}  // namespace tidegate::trust
