#pragma once

// What a project and its packages ask of Python.

#include <optional>
#include <vector>

#include "ecosystems/project.h"
#include "resolver/pypi/formats/python_project.h"

namespace tidegate::pypi {

/// Has the runtime choose a Python that the project accepts and that its pinned packages have
/// wheels for, and reads the project for that one. Fails if the image cannot have such a Python.
/// Nothing if the location has no Python side.
Result<std::optional<PythonProject>> LoadForItsPython(ProjectWork& work,
                                                      const ProjectLocation& location,
                                                      const Selection& selection);

/// The same choice for specs.
Status ChoosePython(ProjectWork& work, const std::vector<Requirement>& requirements);

}  // namespace tidegate::pypi
