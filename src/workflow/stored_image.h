#pragma once

#include <string_view>
#include <vector>

#include "gate/report.h"
#include "imagebuild/oci_image.h"
#include "workflow/context.h"

namespace tidegate {

/// Opens a layer and checks it against its digest. A damaged one is made afresh by the next build.
Result<UniqueFd> OpenLayer(const Store& store, const Digest& layer);

/// Reads the manifest and config of an image that was built in this home.
Result<Image> LoadImage(const Store& store, const Digest& digest);

struct OpenImage {
  Image image;
  /// The very files that were hashed, lowest first.
  std::vector<UniqueFd> layers;
};

/// Checks an image for use: its bytes against their digests, and its packages against today's
/// policy. Gives nothing, and says why in `report`, if it may not be used.
std::optional<OpenImage> OpenForUse(Context& context, std::string_view reference, Report& report);

}  // namespace tidegate
