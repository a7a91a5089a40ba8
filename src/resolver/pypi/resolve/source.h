#pragma once

#include <string>
#include <vector>

#include "core/package_id.h"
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

}  // namespace tidegate::pypi
