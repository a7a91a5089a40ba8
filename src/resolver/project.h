#pragma once

#include "resolver/npm/lock_tree.h"
#include "resolver/project_settings.h"

namespace tidegate {

struct Project {
  /// `location` is a folder, its package.json or its lockfile.
  static Result<Project> Load(const Path& location);
  static bool HasLockfile(const Path& folder);

  Path folder;
  Path lockfile;
  /// What the project's own folders depend on is read from their package.json, where there is one.
  npm::LockTree tree;
  ProjectSettings settings;
};

}  // namespace tidegate
