#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/npm/lock_tree.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

/// The package of Yarn 2 and later. Each other manager's is named as its command is.
inline constexpr std::string_view kBerryPackage = "@yarnpkg/cli-dist";

/// Releases of a package manager that would suit a project.
struct WantedManager {
  /// "npm", "pnpm", "yarn" or "bun".
  std::string command;
  std::string package;
  /// A valid range.
  std::string range;
  /// What follows the "+" in a version that is given with its hash, such as "sha512.ab12…".
  std::string hash;
  /// Whether it only stands in for a version that the project names.
  bool is_stand_in = false;
};

struct ManagerChoice {
  /// Best first: what the project names, and then whatever reads its lockfile.
  std::vector<WantedManager> wanted;
  /// Why a field of package.json was passed over. May be empty.
  std::string ignored;
};

/// By `packageManager`, `devEngines.packageManager`, Yarn's `yarnPath`, `engines` and the lockfile.
/// `lockfile` is the text that was read as `format`. A project that asks for nothing wants any npm.
Result<ManagerChoice> ChooseManager(const ProjectFiles& files, LockFormat format,
                                    std::string_view lockfile);

}  // namespace tidegate::npm
