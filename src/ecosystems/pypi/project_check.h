#pragma once

#include "ecosystems/pypi/resolution.h"

namespace tidegate::pypi {

bool IsApprovedIndex(const Context& context, std::string_view url);

/// Gives a row to each index that policy does not approve, and each dependency that is from none
/// and is not approved. A caller that will not `open_pinned` ones cannot have any approved.
void CheckSources(Context& context, const PythonProject& project, Report& report,
                  bool open_pinned = true);

/// The packages of a project, judged: those of its lockfile that it needs, or else resolved now.
PackageSet CheckProject(Work& work, const PythonProject& project, const Selection& selection);

/// Judges requirements with all that they bring in. They need not fit in one environment.
void CheckEach(Work& work, std::vector<Requirement> requirements);

/// Judges a project's names by local lists alone.
void CheckNames(const Admission& admission, const PythonProject& project, Report& report);

Roots RootsOf(const PythonProject& project);

/// The lockfile's entries that have a valid name and version. The others get rows in `report`.
Pins ValidPins(const Admission& admission, const std::vector<LockedPackage>& locked,
               Report& report);

/// Judges, by local lists, the Python packages that a project asks for and `report` has no row
/// for, and notes where they are. Only a denial blocks; and if the user chose what to install, only
/// one of something that any installation needs.
void CheckUnselected(const Admission& admission, const ProjectLocation& location,
                     const Selection& selection, Report& report);

/// Whether the location stands for all that its folder asks for.
inline bool HasUnselected(const ProjectLocation& location) {
  return location.file.empty() || location.file == "pyproject.toml";
}

/// Nothing if the location does not stand for Python, or its folder has no Python project.
Result<std::optional<PythonProject>> LoadProject(const ProjectLocation& location,
                                                 const Selection& selection,
                                                 const Target& target = {});

}  // namespace tidegate::pypi
