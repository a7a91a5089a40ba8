#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "resolver/selection.h"
#include "workflow/project.h"

namespace tidegate::cli {

/// --node and --python.
void AddRuntimeOptions(CommandSpec& command, AskedVersions& asked);

/// --group, --extra and --package.
void AddPartOptions(CommandSpec& command, Selection& selection);

/// The packages that a command is to work on.
struct PackageArguments {
  void AddTo(CommandSpec& command);
  /// The options alone, for a command that words its own arguments.
  void AddSelectionTo(CommandSpec& command);
  /// The arguments are either specs or one project. With none, it is the current folder.
  Result<PackageSource> Source() const;
  Result<tidegate::Omit> Omit() const;
  bool SelectsPythonParts() const;

  std::vector<std::string> arguments;
  std::vector<std::string> omit;
  Selection selection;
};

}  // namespace tidegate::cli
