#pragma once

#include "api/hook/installer_settings.h"
#include "api/hook/npm/projects.h"

namespace tidegate::hook {

/// Whether a flag or a setting names a registry.
bool IsRegistryKey(std::string_view key);
/// `runs_package` is for `npx` and its like.
KnownFlags FlagsOf(std::string_view installer, bool runs_package);

/// Reads one command of npm, pnpm, yarn or bun, and gives the finder what it installs.
class NpmCommandLine {
 public:
  NpmCommandLine(InstallFinder& finder, std::string_view installer, WordSpan words)
      : finder_(finder),
        installer_(installer),
        arguments_(words, FlagsOf(installer, false)),
        typed_(finder.Typed(words)) {}

  Status Follow();
  /// For `npx` and its like, which with `prefers_installed` look in node_modules first.
  Status Run(bool prefers_installed);

 private:
  Status FollowVerb(const std::string& verb);
  Status FollowRunner(const std::string& verb);
  std::string NextText();
  /// Reads the flags so far, and finds the project.
  Status ApplyFlags();
  /// An install with the settings in force, and with the project if it goes `into_project`.
  Result<Install> Start(bool into_project);
  void Finish(Install install);
  /// Adds an argument such as "express@4" or "../lib". `typed` is how the command spells it.
  Status AddPackage(Install& install, const std::string& text, const std::string& typed);
  Status AddPackages(Install& install, const std::vector<Word>& packages);

  // In commands.cc.
  Status Add();
  Status Update(bool takes_latest);
  Status UpdateOne(Install& install, const std::string& text, bool takes_latest);
  Status Remove();
  Status Tidy(std::string_view verb);
  /// Which packages `npm audit fix` renews is for the registry to say.
  Status Audit();
  Status Configure(const std::string& action);
  Status EditManifest();
  /// An installer ignores another's flag for this, and installs.
  bool OnlyLocks() const;
  /// With no other flag it locks just as a later install would by itself.
  Status NoteLocking();
  /// Takes note of what a later `npx` will find in node_modules, and so not fetch.
  void NoteCommands(const Install& install);

  Status Create(bool takes_initializer);
  Status Run(bool prefers_installed, const std::vector<Word>& command);
  bool RefusesToFetch() const;
  void NoteScaffolding(const std::string& name);

  InstallFinder& finder_;
  std::string_view installer_;
  Arguments arguments_;
  TypedCommand typed_;
  bool is_global_ = false;
  std::optional<NpmProject> project_;
  /// The members of the workspace that it is told to work on.
  std::vector<std::string> selectors_;
  /// Whether some packages are exempt from the minimum age.
  bool has_exceptions_ = false;
  bool omits_dev_ = false;
};

/// Tells `install` where its JavaScript installer fetches from and how it chooses. Returns whether
/// it reads a lockfile.
Result<bool> ApplyNpmSettings(InstallFinder& finder, const InstallerSettings& settings,
                              Install& install);

}  // namespace tidegate::hook
