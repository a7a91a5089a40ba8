#pragma once

#include <vector>

#include "core/digest.h"
#include "core/file.h"

namespace tidegate {

/// Mounts open EROFS layers, lowest first and at least two, as one read-only tree at `folder`.
/// Needs root. `staging` holds mount points for a moment.
Status MountLayers(const std::vector<UniqueFd>& layers, const Digest& image, const Path& folder,
                   const Path& staging);

/// Refuses a folder that MountLayers() did not mount. The loop devices free themselves.
Status UnmountLayers(const Path& folder);

}  // namespace tidegate
