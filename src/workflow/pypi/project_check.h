#pragma once

#include "workflow/pypi/resolution.h"

namespace tidegate::pypi {

Result<bool> IsApprovedIndex(Context& context, std::string_view text);

/// Gives a row to each index that policy does not approve, and each dependency that is from none.
Status CheckSources(Context& context, const PythonProject& project, Report& report);

/// The packages of a project, judged: those of its lockfile that it needs, or else resolved now.
PackageSet CheckProject(Work& work, const PythonProject& project, const Selection& selection);

/// Judges requirements with all that they bring in. They need not fit in one environment.
void CheckEach(Work& work, std::vector<Requirement> requirements);

/// Judges a project's names by local lists alone.
void CheckNames(const Gate& gate, const PythonProject& project, Report& report);

Roots RootsOf(const PythonProject& project);

/// The lockfile's entries that have a valid name and version. The others get rows in `report`.
Pins ValidPins(const Gate& gate, const std::vector<LockedPackage>& locked, Report& report);

}  // namespace tidegate::pypi
