#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/pypi/marker.h"
#include "core/pypi/requirement.h"
#include "core/pypi/version.h"
#include "core/result.h"

namespace tidegate::pypi {

struct Offer {
  Version version;
  bool is_yanked = false;
  /// Why the target cannot install it, to follow its name: "needs Python >=3.14". Usually empty.
  std::string obstacle;
};

struct ReleaseNeeds {
  /// With their markers not yet evaluated.
  std::vector<Requirement> requirements;
  /// The extras that it declares. Nothing is known of them if `is_read` is false.
  std::vector<std::string> extras;
  /// As in Offer, for what only its metadata shows. Another version is then tried.
  std::string obstacle;
  /// False for a release that the gate keeps from being read. It is taken to need nothing.
  bool is_read = true;
};

/// Where the resolver learns about packages. It calls from one thread. Any error but the one named
/// below ends the resolution: "could not check" is no reason to try an older version.
class ReleaseSource {
 public:
  virtual ~ReleaseSource() = default;

  /// Says that this requirement, whose marker holds, will probably be looked into. Never blocks.
  virtual void Expect(const Requirement& requirement) = 0;
  /// Newest first. Code::kNotFound if there is no such package.
  virtual Result<std::vector<Offer>> List(const PackageId& package) = 0;
  /// Whether the gate allows it. Costs time, so it is asked only about releases that would be next.
  virtual Result<bool> Allows(const PackageId& package, const Version& version) = 0;
  /// May cost a download, or a build in a microVM.
  virtual Result<ReleaseNeeds> NeedsOf(const PackageId& package, const Version& version) = 0;
};

struct Problem {
  /// Those whose marker does not hold are ignored, here and below.
  std::vector<Requirement> requirements;
  /// They narrow a package that is needed anyway.
  std::vector<Requirement> constraints;
  /// They replace every requirement on their package, as uv's do. So a package whose overrides
  /// all have markers that do not hold is left out.
  std::vector<Requirement> overrides;
  /// Earlier pins. One that still fits is kept, even if yanked, a prerelease or refused by the
  /// gate.
  std::map<PackageId, Version> preferences;
  /// The project's own packages. A requirement on one is met, and the source is not asked.
  std::set<PackageId> first_party;
  MarkerEnvironment environment;
  /// Takes the oldest that fits in place of the newest: of every package, or of `requirements`.
  enum class Oldest : std::uint8_t { kNone, kDirect, kAll };
  Oldest oldest = Oldest::kNone;
  /// Which prereleases count like final releases. Others are taken only if no final one fits.
  /// kNamed is those of a package on which some requirement names a prerelease.
  enum class Prereleases : std::uint8_t { kNone, kNamed, kAll };
  Prereleases prereleases = Prereleases::kNone;
  /// Past this, Resolve fails with Code::kBadInput.
  std::size_t most_decisions = 100'000;
};

struct Choice {
  Version version;
  /// The newer version that would have been chosen, had the gate allowed it.
  std::optional<Version> wanted;
};

struct Conflict {
  /// Who needs what, one step a line.
  std::string explanation;
  /// The packages in it that do not exist, or of which no listed version matches what is asked.
  std::vector<PackageId> missing;
};

struct Solution {
  /// Empty if there is a conflict.
  std::map<PackageId, Choice> choices;
  /// Such as an extra that a release does not have.
  std::vector<std::string> warnings;
  std::optional<Conflict> conflict;
};

/// Whether a clause other than "!=" has a prerelease as its operand.
bool NamesPrerelease(const SpecifierSet& specifier);

/// Picks one version of each package that is needed, by PubGrub. Among the versions that fit, it
/// takes the newest that the gate allows, or the newest if the gate allows none, so that the caller
/// can report why. A requirement with a URL counts as met: the caller refuses it.
Result<Solution> Resolve(const Problem& problem, ReleaseSource& source);

}  // namespace tidegate::pypi
