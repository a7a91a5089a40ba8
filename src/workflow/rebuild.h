#pragma once

#include "workflow/build.h"

namespace tidegate {

/// Builds an evicted image again from its recipe, through the gate, and gives it back its layers.
/// It keeps its first build's evidence. Does nothing for an image that is whole.
BuildOutcome RebuildIfEvicted(Context context, const Digest& image);

}  // namespace tidegate
