#pragma once

// A package manager also runs the install scripts of the project's own folders. They work on the
// source, which arrives at run time, so a build names them and the command that runs them there.

#include <string>
#include <string_view>
#include <vector>

#include "ecosystems/project.h"
#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

/// What an install would do in one folder of the project.
struct OwnScripts {
  std::string path;
  /// The scripts to run, in order.
  std::vector<std::string> events;
  /// Whether it would compile a binding.gyp. No script among `events` is for that.
  bool has_addon = false;
};

struct OwnSteps {
  /// Each folder comes after those that it depends on.
  static Result<OwnSteps> Of(const ProjectLocation& location, const LockTree& tree);
  void NoteScripts(Report& report) const;

  /// The command of the project's package manager.
  std::string manager;
  std::vector<OwnScripts> folders;
};

/// A command that tells OwnSteps the same as this script's, and nothing else.
std::string_view PublicCommandFor(std::string_view command);

}  // namespace tidegate::npm
