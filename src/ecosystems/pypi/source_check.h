#pragma once

#include <string>

#include "ecosystems/pypi/work.h"

namespace tidegate::pypi {

/// No findings and no release unless the dependency has a valid name and a pinned source.
Judged<AdmittedRelease> AdmitSource(const Admission& admission, const ForeignDependency& foreign);

/// Fetches the project's approved sources, and builds those that are no wheels. The catalog then
/// lists each as the only release of its name, and `project` needs and locks it like any other. One
/// that is not approved, which CheckSources() reports, stays out of both.
void OpenSources(Work& work, PythonProject& project);

/// As PEP 508 spells what follows "name @".
std::string RequirementUrlOf(const PinnedSource& source);

}  // namespace tidegate::pypi
