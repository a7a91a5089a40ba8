#pragma once

#include <memory>
#include <string>
#include <vector>

namespace tidegate {
struct FileDiff;
}

namespace tidegate::npm {

/// A file of the project that changes a package.
struct Patch {
  /// A clean path in the project.
  std::string file;

  // What it is for, unless an entry of the lockfile names it.

  std::string package;
  /// A version or a range; empty for any.
  std::string versions;
  /// For patch-package: the folder that runs it, and the names that lead from there to the package.
  std::string owner;
  std::vector<std::string> route;

  /// Whether its tool only warns if it does not apply.
  bool may_fail = false;
  /// What the lockfile says that its text hashes to, if it says.
  std::string locked_hash;
  std::string text;
  /// Null until it is read, and if the project lacks the file.
  std::shared_ptr<const std::vector<FileDiff>> diffs;
};

}  // namespace tidegate::npm
