#pragma once

#include "resolver/pypi/formats/python_project.h"
#include "runtime/base/project_runtime.h"

namespace tidegate::pypi {

/// Fails, with the line that would mend it, unless `project` runs on the runtime's Python. It was
/// loaded from `files` and `file`.
Status CheckPythonFits(const ProjectFiles& files, const std::string& file,
                       const PythonProject& project, const ProjectRuntime& runtime);

}  // namespace tidegate::pypi
