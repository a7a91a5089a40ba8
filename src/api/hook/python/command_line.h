#pragma once

#include "api/hook/installer_settings.h"
#include "api/hook/python/flags.h"
#include "api/hook/python/packages.h"

namespace tidegate::hook {

/// Reads one command of pip, uv, Poetry or pipx, and gives the finder what it installs.
class PythonCommandLine {
 public:
  /// `tool` is pip, uv, poetry or pipx.
  PythonCommandLine(InstallFinder& finder, std::string_view tool, const Word& program,
                    WordSpan words, KnownFlags flags)
      : finder_(finder), tool_(tool), program_(program), arguments_(words, flags) {}

  Status FollowPip();
  Status FollowUv();
  Status FollowPoetry();
  Status FollowPipx();
  Status RunTool();
  /// `uv build` and `python -m build` install what builds the project.
  Status Build();

 private:
  using Pinning = TypedCommand::Pinning;

  PythonEnvironment Environment(const std::string& request) const;
  Result<InstallerSettings> LoadSettings() const;
  /// Reads the flags so far, and all the settings. `rest` is what follows the subcommand.
  Status Start(WordSpan rest, Pinning pinning);
  Status Finish();

  // In commands.cc.
  /// What the environment has already stays, unless it is to be renewed.
  void KeepInstalled();
  Status NoteUninstall();
  Status Configure();

  Status ChangeProject(const std::string& verb);
  Status AddProject();
  /// To change the project's version is also to sync it.
  Status UvVersion();
  Status UvRun();
  /// For the commands that install nothing, but write what a later one reads.
  Status NoteFilesOf(std::string_view verb);

  /// Each gets an environment of its own.
  Status AddTools();
  /// In uv's "--with a,b>=1,<2,c[x,y]", a comma parts packages only before a name outside brackets.
  Status AddWithPackages();

  InstallFinder& finder_;
  std::string tool_;
  const Word& program_;
  Arguments arguments_;
  /// Whether it installs into an environment that is there, and whether into a new one for a tool.
  bool is_pip_like_ = false;
  bool is_tool_ = false;
  InstallerSettings settings_;
  PythonEnvironment environment_;
  Install install_;
  PythonPackages packages_{finder_, install_};
};

/// Tells `install` where its Python installer fetches from and how it chooses.
Status ApplyPythonSettings(InstallFinder& finder, const InstallerSettings& settings,
                           PythonPackages& packages, Install& install);

}  // namespace tidegate::hook
