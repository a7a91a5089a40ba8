#pragma once

#include <string>
#include <string_view>

#include "resolver/npm/lock_tree.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

/// The name of the project's lockfile. Code::kNotFound if it has none, and Code::kBadInput if it
/// has several and "packageManager" does not choose.
Result<std::string> FindLockfile(const ProjectFiles& files);

/// Reads a lockfile of any format, which the usual `name` or else `text` gives away. What the
/// project's own folders depend on is read from their package.json, where there is one.
Result<LockTree> ReadLockfile(const ProjectFiles& files, const std::string& name,
                              std::string_view text);

}  // namespace tidegate::npm
