#include "ecosystems/pypi/work.h"

#include <algorithm>

namespace tidegate::pypi {
namespace {

class RequirementWalk {
 public:
  RequirementWalk(const PackageSet& set, const Roots& roots, const Target& target)
      : set_(set), roots_(roots), plain_(MarkerEnvironment::Of(target)) {}

  std::vector<Demand> Run() && {
    for (const Requirement& requirement : roots_.requirements) {
      if (requirement.marker.Holds(plain_)) Add({requirement, {}, true});
    }
    // The list grows meanwhile.
    for (std::size_t next = 0; next != demands_.size();) {
      const Demand demand = demands_[next++];
      const auto package = set_.find(demand.requirement.package);
      if (package == set_.end() || !demand.requirement.url.empty()) continue;
      Enter(demand, package->second, "");
      for (const std::string& extra : demand.requirement.extras)
        Enter(demand, package->second, extra);
    }
    return std::move(demands_);
  }

 private:
  void Add(Demand demand) {
    const PackageId package = demand.requirement.package;
    if (roots_.first_party.contains(package)) return;
    if (std::ranges::count(roots_.overrides, package, &Requirement::package) == 0) {
      return demands_.push_back(std::move(demand));
    }
    for (const Requirement& replacement : roots_.overrides) {
      if (replacement.package != package || !replacement.marker.Holds(plain_)) continue;
      demands_.push_back({replacement, demand.via, demand.is_direct});
    }
  }

  void Enter(const Demand& demand, const Package& package, const std::string& extra) {
    if (!entered_.emplace(demand.requirement.package, extra).second) return;
    MarkerEnvironment environment = plain_;
    if (!extra.empty()) environment.extras = {extra};
    const DependencyPath via = Extended(demand.via, package.indexed.release().ToString());
    for (const Requirement& requirement : package.needs.requirements) {
      if (!requirement.marker.Holds(environment) ||
          (!extra.empty() && requirement.marker.Holds(plain_)))
        continue;
      Add({requirement, via, demand.via.empty() && !extra.empty()});
    }
  }

  const PackageSet& set_;
  const Roots& roots_;
  const MarkerEnvironment plain_;
  std::vector<Demand> demands_;
  std::set<std::pair<PackageId, std::string>> entered_;
};

}  // namespace

std::vector<Demand> FollowRequirements(const PackageSet& set, const Roots& roots,
                                       const Target& target) {
  return RequirementWalk(set, roots, target).Run();
}

}  // namespace tidegate::pypi
