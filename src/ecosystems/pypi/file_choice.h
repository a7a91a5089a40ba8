#pragma once

#include "core/pypi/wheel_tags.h"
#include "registry-mirror/pypi/release.h"
#include "resolver/pypi/formats/python_project.h"
#include "resolver/pypi/resolve/resolve.h"

namespace tidegate::pypi {

inline bool IsWheel(const IndexFile& file) {
  return file.filename.ends_with(".whl");
}

/// Picks among the files of a release for one target.
class FileChooser {
 public:
  explicit FileChooser(const Target& target);

  /// Those that the target can install, best first: what is not yanked, then wheels by their tags.
  std::vector<const IndexFile*> Installable(const IndexRelease& release) const;
  /// Whether there are any, and if not, why. Cheap enough to ask of every release.
  Offer OfferOf(const IndexRelease& release) const;
  /// The best that `lock` pins. Code::kIntegrity if the lockfile contradicts the index.
  Result<const IndexFile*> Pinned(const IndexRelease& release, const LockedPackage& lock) const;
  /// Whether a package's requires-python admits the target. An invalid one does, as with pip.
  bool Runs(std::string_view requires_python) const;

 private:
  std::string Obstacle(const IndexRelease& release) const;

  Target target_;
  WheelTags tags_;
  Version python_;
};

}  // namespace tidegate::pypi
