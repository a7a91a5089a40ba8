#pragma once

#include <optional>
#include <string>
#include <vector>

#include "resolver/project.h"
#include "workflow/context.h"
#include "workflow/npm/resolution.h"

namespace tidegate {

/// What a command is to work on: specs, or else a project's folder, manifest or lockfile.
struct PackageSource {
  std::vector<std::string> specs;
  Path project;
};

/// Loads a project, resolving it in memory if it has no lockfile, or makes one up from specs.
/// Gives nothing, with the reasons in `report`, if resolution is refused.
Result<std::optional<Project>> OpenProject(Context& context, const PackageSource& source,
                                           Report& report);

/// The folder that `location` is, or that holds it.
Result<Path> FolderOf(const Path& location);

struct ResolvedProject {
  Project project;
  /// The text of its package-lock.json.
  std::string lockfile;
};

/// Resolves the project in `files` by its own settings. Writes nothing.
Result<std::optional<ResolvedProject>> ResolveProject(Context& context, const ProjectFiles& files,
                                                      npm::ResolveOptions options, Report& report);

}  // namespace tidegate
