#pragma once

// Each setting of a JavaScript project is honoured, changes nothing that is installed, or is named
// as ignored. One that is not known here is named.

#include "ecosystems/project.h"
#include "resolver/npm/manager_settings.h"

namespace tidegate::npm {

/// The package manager that installs a project.
struct ProjectTool {
  /// npm for a project that cannot be read, which loading it will then say.
  static ProjectTool Of(const ProjectLocation& location);

  Tool tool = Tool::kNpm;
  /// A valid range.
  std::string versions = "*";
  /// Empty if there is none.
  std::string lockfile;
  /// Whether the lockfile is this tool's, and so shows what its settings for resolving did.
  bool has_own_lockfile = false;
};

/// As Plugin::ReadSettings().
Status ReadSettings(const ProjectLocation& location, ProjectSettings& settings);

/// Whether tidegate reads it for some tool. No such setting holds a secret.
bool IsReadByTidegate(const Setting& setting);

}  // namespace tidegate::npm
