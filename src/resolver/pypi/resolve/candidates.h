#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/pypi/resolve/resolve.h"
#include "resolver/pypi/resolve/version_set.h"

namespace tidegate::pypi::resolving {

/// One package's versions, newest first, and which of them to try.
class Candidates {
 public:
  /// A package that does not exist has no versions.
  static Result<Candidates> List(const PackageId& package, const Problem& problem,
                                 ReleaseSource& source);

  const PackageId& package() const { return package_; }
  bool exists() const { return exists_; }
  std::size_t size() const { return offers_.size(); }
  const Version& VersionAt(std::size_t position) const { return offers_[position].version; }

  /// Takes time in the logarithm of the number of versions.
  VersionSet Matching(const SpecifierSet& specifier) const;
  /// The usable final releases among `possible`, or if there are none, the usable prereleases.
  VersionSet Eligible(const VersionSet& possible) const;

  /// Takes note of a requirement on the package, which may let its prereleases in.
  void NoteRequirement(const SpecifierSet& specifier);

  struct Pick {
    std::size_t version;
    /// Newer ones that the gate refused.
    VersionSet passed_over;
  };
  /// Nothing if every possible version has an obstacle.
  Result<std::optional<Pick>> Choose(const VersionSet& possible, ReleaseSource& source);

  /// Why a version cannot be used, to follow its name. Empty if it can.
  std::string_view ObstacleAt(std::size_t position) const { return offers_[position].obstacle; }
  void SetObstacle(std::size_t position, std::string obstacle);

 private:
  Candidates(PackageId package, std::vector<Offer> offers, const Problem& problem);
  VersionSet MatchingClause(std::string_view text) const;

  PackageId package_;
  bool exists_ = true;
  bool takes_oldest_;
  Problem::Prereleases prereleases_;
  std::vector<Offer> offers_;
  VersionSet usable_;
  VersionSet finals_;
  std::optional<std::size_t> preferred_;
  /// The gate's answers so far.
  std::vector<std::optional<bool>> is_allowed_;
};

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
