#pragma once

#include "core/spool.h"
#include "imagebuild/host_folder.h"
#include "imagebuild/oci_image.h"
#include "workflow/context.h"

namespace tidegate {

/// Copies a host folder for a sandbox over `image`. Warns if the folder's lockfile is not the one
/// that the image was built from.
Result<HostFolder> ReadInput(Context& context, const Path& input, const Image& image, Spool& spool);

/// A layer that shows `files` at /app.
Result<UniqueFd> MakeInputDisk(const Store& store, FileTree files);

}  // namespace tidegate
