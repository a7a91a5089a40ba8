#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resolver/npm/lock_tree.h"
#include "resolver/project_files.h"
#include "resolver/project_settings.h"

namespace tidegate::npm {

/// The lockfiles that the project has, but for one that its own tool would pass over.
Result<std::vector<std::string>> ListLockfiles(const ProjectFiles& files);
/// The name of the project's lockfile. Code::kNotFound if it has none, and Code::kBadInput if it
/// has several and "packageManager" does not choose.
Result<std::string> FindLockfile(const ProjectFiles& files);

/// The format that the usual `name`, or else `text`, gives away. It does not tell npm's apart.
Result<LockFormat> RecogniseLockfile(std::string_view name, std::string_view text);

/// Reads a lockfile of any format. What the project's own folders depend on is read from their
/// package.json, where there is one.
Result<LockTree> ReadLockfile(const ProjectFiles& files, const std::string& name,
                              std::string_view text);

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
