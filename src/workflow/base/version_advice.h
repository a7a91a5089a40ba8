#pragma once

#include "resolver/pypi/python_project.h"
#include "workflow/base/project_runtime.h"

namespace tidegate {

/// Fails if the runtime has no Node. Notes, with the line that would mend it, that .nvmrc,
/// .node-version or package.json's engines ask for another; npm only warns of that too.
Status CheckNodeFits(const ProjectFiles& files, const ProjectRuntime& runtime, Report& report);

/// Fails, with the line that would mend it, unless `project` runs on the runtime's Python. It was
/// loaded from `files` and `file`.
Status CheckPythonFits(const ProjectFiles& files, const std::string& file,
                       const pypi::PythonProject& project, const ProjectRuntime& runtime);

}  // namespace tidegate
