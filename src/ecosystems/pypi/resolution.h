#pragma once

#include "ecosystems/pypi/gated_source.h"
#include "ecosystems/pypi/work.h"

namespace tidegate::pypi {

/// Resolves under policy, and judges the result. Whatever keeps it from being whole blocks the
/// report. A requirement that is refused or does not exist is reported, and the rest resolved.
PackageSet ResolveSet(Work& work, const Roots& roots,
                      const std::vector<Requirement>& constraints = {}, const Pins& pins = {});

}  // namespace tidegate::pypi
