#pragma once

#include <optional>

#include "workflow/inspect/comparison.h"
#include "workflow/package_spec.h"

namespace tidegate {

struct OpenedRelease {
  std::optional<Candidate> candidate;
  std::optional<OpenedArchive> archive;
};

/// Chooses the release that a build would, judges it, and opens and judges its archive unless it
/// is denied. `report` gets the findings, and the reason for whatever is missing.
OpenedRelease OpenRelease(Context& context, const PackageSpec& spec, Spool& spool, Report& report);

}  // namespace tidegate
