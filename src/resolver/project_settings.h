#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/interpreter.h"
#include "gate/finding.h"
#include "gate/project_limits.h"
#include "resolver/checks/declared_check.h"
#include "resolver/project_files.h"

namespace tidegate {

/// What a project's tidegate.toml and its package manager's settings ask for. They can tighten
/// policy, never widen it.
struct ProjectSettings {
  /// Reads tidegate.toml. Each plug-in adds what its package managers are told.
  static Result<ProjectSettings> Load(const ProjectFiles& files);

  /// tidegate.toml as it was read, if there is one.
  std::optional<std::string> text;
  /// The container image that is the runtime; empty for the Debian one.
  std::string base;
  /// The one in which native code is compiled for `base`; empty if that is `base` itself.
  std::string compiler_base;
  std::vector<std::string> system_packages;
  AskedVersions runtimes;
  /// Whether to compile Python's .pyc files into the image.
  bool bytecode = false;
  /// Whether every script and source build gets the compiler, whatever its files look like.
  bool always_compiler = false;
  /// Whether the image must have the project's package manager, or must not. Unset, it has if it
  /// can.
  std::optional<bool> package_manager;
  std::map<Rule, Verdict> rules;
  ProjectLimits limits;
  std::vector<DeclaredCheck> checks;
  /// Resolve as if no package had peer dependencies.
  bool legacy_peer_deps = false;
  /// Settings that only an operator may make, or that mean nothing here: "file: key".
  std::vector<std::string> ignored;
};

}  // namespace tidegate
