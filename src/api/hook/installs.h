#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "resolver/pypi/python_project.h"

namespace tidegate::hook {

struct ProjectInstall {
  /// A manifest, a lockfile or a requirements file.
  Path file;
  pypi::Selection selection;
  /// Set if the versions that the file pins may not be those that are installed.
  bool names_only = false;
};

/// What a shell command would take from a registry.
struct Installs {
  bool empty() const {
    return specs.empty() && builds.empty() && projects.empty() && registries.empty();
  }

  /// As `tidegate vet` takes them.
  std::vector<std::string> specs;
  /// The specs that each Python project needs to be built. They go into an environment of their
  /// own, so their versions need not agree with any others.
  std::vector<std::vector<std::string>> builds;
  std::vector<ProjectInstall> projects;
  /// The registries and indexes that it chooses for itself.
  std::vector<std::string> registries;
};

/// Reads `script` as if it ran in `folder`. Fails if it may install something, and does not show
/// what.
Result<Installs> FindInstalls(std::string_view script, const Path& folder);

}  // namespace tidegate::hook
