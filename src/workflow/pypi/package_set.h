#pragma once

#include <map>

#include "core/dependency_path.h"
#include "resolver/pypi/resolve/resolve.h"
#include "workflow/pypi/catalog.h"

namespace tidegate::pypi {

struct Package {
  IndexedRelease indexed;
  ReleaseNeeds needs = {.is_read = false};
};

/// What goes into one virtual environment.
using PackageSet = std::map<PackageId, Package>;

/// A requirement, and the releases through which the project comes to have it, from the top.
struct Demand {
  Requirement requirement;
  DependencyPath via;
  /// Whether the project spelled it out, itself or by an extra that it named.
  bool is_direct = false;
};

/// Where following requirements starts, and how it treats those that it meets.
struct Roots {
  std::vector<Requirement> requirements;
  std::vector<Requirement> overrides;
  std::set<PackageId> first_party;
};

/// Every requirement that holds on the target and that `roots` lead to, shortest paths first. It
/// goes on through the packages that `set` has, whether or not their versions fit.
std::vector<Demand> FollowRequirements(const PackageSet& set, const Roots& roots,
                                       const Target& target);

}  // namespace tidegate::pypi
