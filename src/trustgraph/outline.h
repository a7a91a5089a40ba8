#pragma once

// What a build keeps of its graph in the image's evidence: all that neither the image's config nor
// the gate's facts hold. With it, the graph needs no network and no archive, on any machine.

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "trustgraph/draft.h"

namespace tidegate::trust {

Json OutlineOf(const Graph& graph);

/// Fills in the packages that the draft already has, and passes over any other. False if `outline`
/// is missing, or of a version that this tidegate does not know.
bool ApplyOutline(JsonView outline, Draft& draft);

}  // namespace tidegate::trust
