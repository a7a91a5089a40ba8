#pragma once

// The parts of a project that a command is about.

#include <string>
#include <vector>

#include "core/interpreter.h"

namespace tidegate {

/// The groups that `--omit` leaves out.
struct Omit {
  bool dev = false;
  bool optional = false;
  bool peer = false;
};

/// Which parts of a project to install, as uv's flags of the same names have it.
struct Selection {
  std::vector<std::string> groups;
  std::vector<std::string> extras;
  /// Workspace members; none means the root.
  std::vector<std::string> packages;
  bool omit_dev = false;
  /// Every group, extra, member and platform: for judging names, and for writing a lockfile.
  bool everything = false;
  /// What the lockfile installs for this selection on any platform and Python, not only the target.
  bool any_platform = false;
  /// Whether it comes from another installer's command, whose reader has already applied that
  /// tool's settings, and Poetry's default groups.
  bool is_for_installer = false;
  /// What `--node` and `--python` ask for. Specs have these too.
  AskedVersions runtimes;
};

/// Where in a pyproject.toml a requirement goes. With neither, it goes in [project] dependencies.
struct Section {
  std::string group;
  std::string extra;
};

/// One of the project's own packages. Its source stays in /app.
struct Member {
  /// Normalised.
  std::string name;
  /// "0" if it is dynamic.
  std::string version;
  /// The folders that its modules are imported from, relative to the project; "" is the project.
  std::vector<std::string> import_roots;
  /// As an entry_points.txt.
  std::string entry_points;
};

}  // namespace tidegate
