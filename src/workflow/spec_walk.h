#pragma once

#include <vector>

#include "workflow/context.h"
#include "workflow/package_spec.h"

namespace tidegate {

/// Chooses a release for each npm spec, and for all that it would bring in, and judges them
/// together. The specs need not fit in one tree. Fetches metadata, but no archive.
void VetWithDependencies(Context& context, const std::vector<PackageSpec>& specs, Report& report);

}  // namespace tidegate
