#include "resolver/pypi/resolve/applicable.h"

#include <algorithm>

#include "core/pypi/traits.h"

namespace tidegate::pypi::resolving {

Applicable::Applicable(const Problem& problem)
    : problem_(problem), plain_{.values = problem.environment.values} {
  for (const Requirement& constraint : problem.constraints) {
    if (!constraint.marker.Holds(problem.environment)) continue;
    constraints_[constraint.package].push_back(constraint);
  }
  for (const Requirement& replacement : problem.overrides) {
    // An override that never holds is how uv's users remove a dependency.
    std::vector<Requirement>& replacements = overrides_[replacement.package];
    if (replacement.marker.Holds(problem.environment)) replacements.push_back(replacement);
  }
}

std::vector<Requirement> Applicable::Overridden(std::vector<Requirement> requirements) const {
  std::vector<Requirement> result;
  for (Requirement& requirement : requirements) {
    const auto found = overrides_.find(requirement.package);
    if (found == overrides_.end()) {
      result.push_back(std::move(requirement));
    } else {
      result.insert(result.end(), found->second.begin(), found->second.end());
    }
  }
  std::erase_if(result, [&](const Requirement& requirement) {
    return !requirement.url.empty() || problem_.first_party.contains(requirement.package);
  });
  for (Requirement& requirement : result) requirement.marker = {};
  return result;
}

std::vector<Requirement> Applicable::OfProject() const {
  std::vector<Requirement> holding = problem_.requirements;
  std::erase_if(holding, [&](const Requirement& requirement) {
    return !requirement.marker.Holds(problem_.environment);
  });
  return Overridden(std::move(holding));
}

std::vector<Requirement> Applicable::Holding(const ReleaseNeeds& needs,
                                             const std::string& extra) const {
  std::optional<MarkerEnvironment> with_extra;
  if (!extra.empty()) with_extra = {.values = plain_.values, .extras = {extra}};
  std::vector<Requirement> holding;
  for (const Requirement& requirement : needs.requirements) {
    const bool holds_anyway = requirement.marker.Holds(plain_);
    if (with_extra ? !holds_anyway && requirement.marker.Holds(*with_extra) : holds_anyway) {
      holding.push_back(requirement);
    }
  }
  return holding;
}

std::vector<Requirement> Applicable::OfRelease(const ReleaseNeeds& needs,
                                               const std::string& extra) const {
  return Overridden(Holding(needs, extra));
}

bool Applicable::HasExtra(const ReleaseNeeds& needs, const std::string& extra) const {
  return std::ranges::count(needs.extras, extra, NormalizeName) > 0 ||
         !Holding(needs, extra).empty();
}

const std::vector<Requirement>& Applicable::ConstraintsOn(const PackageId& package) const {
  static const std::vector<Requirement> none;
  const auto found = constraints_.find(package);
  return found == constraints_.end() ? none : found->second;
}

Requirement Applicable::Forecast(Requirement requirement) const {
  SpecifierSet& specifier = requirement.specifier;
  for (const Requirement& constraint : ConstraintsOn(requirement.package)) {
    specifier = *SpecifierSet::Parse(specifier.ToString() + "," + constraint.specifier.ToString());
  }
  const auto preference = problem_.preferences.find(requirement.package);
  if (preference != problem_.preferences.end() && specifier.Includes(preference->second)) {
    specifier = *SpecifierSet::Parse("==" + preference->second.ToString());
  }
  return requirement;
}

}  // namespace tidegate::pypi::resolving
