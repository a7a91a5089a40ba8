#pragma once

#include "resolver/project.h"
#include "workflow/context.h"

namespace tidegate {

/// Loads a project, tightens the context's policy as the project asks, and lists the project's
/// settings that are ignored.
Result<Project> OpenProject(Context& context, const Path& location);

}  // namespace tidegate
