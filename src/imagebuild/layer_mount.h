#pragma once

#include <string>
#include <vector>

#include "core/digest.h"
#include "core/file.h"

namespace tidegate {

/// Open EROFS layers, each mounted by itself until an overlay has taken its own hold on them.
class LowerMounts {
 public:
  LowerMounts() = default;
  LowerMounts(const LowerMounts&) = delete;
  LowerMounts& operator=(const LowerMounts&) = delete;
  ~LowerMounts();

  /// Takes the layers lowest first, and gives the overlay's option "lowerdir=…". Needs root. The
  /// mount points are made in `staging`.
  Result<std::string> Mount(const std::vector<int>& layers, const Path& staging);

 private:
  struct Point {
    std::string folder;
    UniqueFd root;
  };
  std::vector<Point> points_;
};

/// Mounts open EROFS layers, lowest first, as one read-only tree at `folder`. Needs root. `staging`
/// holds mount points for a moment.
Status MountLayers(const std::vector<UniqueFd>& layers, const Digest& image, const Path& folder,
                   const Path& staging);

/// Refuses a folder that MountLayers() did not mount. Any loop devices free themselves.
Status UnmountLayers(const Path& folder);

}  // namespace tidegate
