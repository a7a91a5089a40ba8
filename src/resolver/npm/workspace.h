#pragma once

#include <string>
#include <vector>

#include "core/npm/manifest.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

/// A folder of the project that has a package.json.
struct ProjectFolder {
  /// Nothing if it has none.
  static Result<std::optional<ProjectFolder>> Load(const ProjectFiles& files,
                                                   const std::string& path);

  /// Clean, and empty for the root.
  std::string path;
  JsonDocument json;
  Manifest manifest;
};

/// The "workspaces" of a package.json.
std::vector<std::string> WorkspacePatterns(JsonView manifest);
/// The folders other than the root that `patterns` match, sorted by path.
Result<std::vector<ProjectFolder>> LoadMembers(const ProjectFiles& files,
                                               const std::vector<std::string>& patterns);

/// The root, then the members that its "workspaces" patterns match, sorted by path.
/// Code::kNotFound if there is no package.json.
Result<std::vector<ProjectFolder>> LoadWorkspace(const ProjectFiles& files);

}  // namespace tidegate::npm
