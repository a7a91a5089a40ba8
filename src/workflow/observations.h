#pragma once

// What only a build can see: what archives hold, and what their scripts did. It is kept beside the
// image, so that a stricter policy or a revoked approval reaches images that already exist.

#include "core/json_reader.h"
#include "gate/gate.h"
#include "imagebuild/oci_image.h"

namespace tidegate {

/// Those of `report` that are about the image's packages.
Json ObservationsAbout(const ImageContents& image, const Report& report);

/// Gives each the verdict that it would get today.
void JudgeObservations(const Gate& gate, JsonView observations, Report& report);

}  // namespace tidegate
