#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/target.h"
#include "resolver/project_files.h"
#include "workflow/context.h"
#include "workflow/package_spec.h"

namespace tidegate::npm {

struct Addition {
  /// The new text of package.json.
  std::string manifest;
  std::vector<std::string> names;
};

/// Vets specs, and works out package.json with them in `section`; see AddRequest. Writes nothing.
/// Gives nothing, with the reasons in `report`, if one is denied or cannot be checked.
Result<std::optional<Addition>> PlanAddition(Context& context, const ProjectFiles& files,
                                             const std::vector<PackageSpec>& specs,
                                             const std::string& section, Report& report,
                                             const Target& target = {});

}  // namespace tidegate::npm
