#pragma once

#include "ecosystems/plugin.h"
#include "resolver/debian/spec.h"

namespace tidegate::debian {

/// Has admitted what `specs` bring to today's runtime, or what `installer` would take for them.
Status VetPackages(ProjectWork& work, const std::vector<Spec>& specs,
                   const PackageManager& installer = {});

/// As Plugin::Inspect().
Result<std::optional<InspectedArchive>> InspectPackage(Context& context, const Spec& spec,
                                                       Spool& spool,
                                                       std::optional<Candidate>& chosen,
                                                       Report& report);

}  // namespace tidegate::debian
