#pragma once

#include <vector>

#include "core/pypi/specifier.h"
#include "workflow/context.h"

namespace tidegate::pypi {

struct ChosenRelease {
  Candidate candidate;
  /// Why it was chosen over a newer one, if it was.
  std::vector<Finding> explanation;
};

/// The newest matching release that the gate allows; failing that, the newest. A prerelease needs
/// to be named, or to be all that matches, and a yanked release needs an exact pin.
/// Thread-safe. Callers ask the gate about the name first.
Result<ChosenRelease> ChooseRelease(Context& context, const PackageId& package,
                                    const SpecifierSet& specifier);

}  // namespace tidegate::pypi
