#pragma once

#include "resolver/npm/lock_tree.h"
#include "resolver/project_settings.h"

namespace tidegate::npm {

struct Project {
  /// `location` is a folder, its package.json or its lockfile.
  static Result<Project> Load(const Path& location);
  /// An empty `lockfile_name` finds one, and fails with Code::kNotFound if there is none.
  static Result<Project> Load(const ProjectFiles& files, const std::string& lockfile_name);

  Path folder;
  Path lockfile;
  /// What the project's own folders depend on is read from their package.json, where there is one.
  LockTree tree;
  ProjectSettings settings;
};

}  // namespace tidegate::npm
