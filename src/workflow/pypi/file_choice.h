#pragma once

#include "core/pypi/wheel_tags.h"
#include "registry-mirror/pypi/release.h"
#include "resolver/pypi/python_project.h"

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
  /// Why there are none, to follow the release's name.
  std::string Obstacle(const IndexRelease& release) const;
  /// The best that `lock` pins. Code::kIntegrity if the lockfile contradicts the index.
  Result<const IndexFile*> Pinned(const IndexRelease& release, const LockedPackage& lock) const;
  /// Whether a package's requires-python admits the target. An invalid one does, as with pip.
  bool Runs(std::string_view requires_python) const;

 private:
  Target target_;
  WheelTags tags_;
  Version python_;
};

}  // namespace tidegate::pypi
