#pragma once

#include <map>
#include <string>
#include <vector>

#include "resolver/pypi/resolve/resolve.h"

namespace tidegate::pypi::resolving {

/// Turns requirements as written into those that the resolver must meet: their markers hold,
/// overrides have replaced them, and they are not on the project's own packages or on URLs.
class Applicable {
 public:
  /// `problem` must outlive it.
  explicit Applicable(const Problem& problem);

  std::vector<Requirement> OfProject() const;
  /// With an extra, only what that extra adds.
  std::vector<Requirement> OfRelease(const ReleaseNeeds& needs, const std::string& extra) const;
  /// Whether the release declares the extra, or needs something for it.
  bool HasExtra(const ReleaseNeeds& needs, const std::string& extra) const;
  const std::vector<Requirement>& ConstraintsOn(const PackageId& package) const;
  /// Narrowed by constraints and by an earlier pin, so that the source prefetches the right
  /// release.
  Requirement Forecast(Requirement requirement) const;

 private:
  std::vector<Requirement> Holding(const ReleaseNeeds& needs, const std::string& extra) const;
  std::vector<Requirement> Overridden(std::vector<Requirement> requirements) const;

  const Problem& problem_;
  /// Without the project's extras and groups, which mean nothing to a dependency.
  MarkerEnvironment plain_;
  std::map<PackageId, std::vector<Requirement>> constraints_;
  std::map<PackageId, std::vector<Requirement>> overrides_;
};

}  // namespace tidegate::pypi::resolving
