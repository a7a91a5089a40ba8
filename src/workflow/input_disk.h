#pragma once

#include "imagebuild/oci_image.h"
#include "workflow/context.h"

namespace tidegate {

/// Copies a host folder into a layer that shows it at /app over `image`. Warns if the folder's
/// lockfile is not the one that the image was built from.
Result<UniqueFd> MakeInputDisk(Context& context, const Path& input, const Image& image);

}  // namespace tidegate
