#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "gate/report.h"
#include "imagebuild/oci_image.h"
#include "pipeline/context.h"
#include "pipeline/layers.h"

namespace tidegate {

/// Judges an image's packages by today's policy, from the facts that its build kept beside it.
std::optional<AdmittedImage> JudgeImage(const Context& context, const ImageRecord& record,
                                        const Image& image, Report& report);

void NoteSkippedScripts(const ImageContents& contents, Progress& progress);

/// Whether its latest build let something through only because the policy was set to observe.
bool WasOnlyObserved(const ImageRecord& record);

struct OpenImage {
  ImageRecord record;
  Image image;
  /// The very files that were hashed, lowest first.
  std::vector<UniqueFd> layers;
  /// Set unless the report blocks.
  std::optional<AdmittedImage> admitted;
};

using LayerOpener = Result<UniqueFd> (*)(const Store&, const Digest&);

/// Checks an image's signer, if it needs one, and its bytes against their digests, and judges its
/// packages by today's policy. It may be used only if `report` then does not block. Logs nothing,
/// but sets `found` once the reference is resolved.
Result<OpenImage> OpenAndJudge(const Context& context, std::string_view reference, Report& report,
                               std::optional<Digest>& found, LayerOpener open = OpenLayer);

/// What OpenAndJudge() checks, for a caller that will not use the image. Layers in `sound` are not
/// hashed again, and those that are found sound are added.
void CheckImage(const Context& context, const ImageRecord& record, std::set<Digest>& sound,
                Report& report);
/// As OpenAndJudge(), but gives nothing, and says why in `report`, if it may not be used. The
/// verdict is logged under `command`.
std::optional<OpenImage> OpenForUse(Context& context, const std::string& command,
                                    std::string_view reference, Report& report,
                                    LayerOpener open = OpenLayer);

}  // namespace tidegate
