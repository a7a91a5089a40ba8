#pragma once

// Places in a node_modules tree, relative to the project, such as
// "node_modules/@a/b/node_modules/c".

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate::npm {

struct InstallPath {
  /// Nothing unless `path` is a package's folder directly inside a node_modules.
  static std::optional<InstallPath> Parse(std::string_view path);

  /// The package or project folder that holds that node_modules; empty for the root.
  std::string_view owner;
  /// The name that code requires it by.
  std::string_view name;
};

/// "`owner`/node_modules/`name`".
std::string PathInNodeModules(std::string_view owner, std::string_view name);

/// Whether `path` leads from a package to one inside it through node_modules folders alone.
bool IsNestedInstallPath(std::string_view path);

/// The folders whose node_modules Node searches from `path`, nearest first, ending with the root.
std::vector<std::string_view> LookupFolders(std::string_view path);

}  // namespace tidegate::npm
