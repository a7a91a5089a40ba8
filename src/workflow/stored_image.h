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

/// Judges an image's packages by today's policy, from the facts that its build kept beside it.
void JudgeImage(const Gate& gate, const ImageRecord& record, const Image& image, Report& report);

/// Whether its latest build let something through only because the policy was set to observe.
bool WasOnlyObserved(const ImageRecord& record);

struct OpenImage {
  ImageRecord record;
  Image image;
  /// The very files that were hashed, lowest first.
  std::vector<UniqueFd> layers;
};

/// Checks an image for use: its bytes against their digests, and its packages against today's
/// policy. Gives nothing, and says why in `report`, if it may not be used. The verdict is logged
/// under `command`.
std::optional<OpenImage> OpenForUse(Context& context, const std::string& command,
                                    std::string_view reference, Report& report);

}  // namespace tidegate
