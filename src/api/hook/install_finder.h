#pragma once

#include <optional>

#include "api/hook/arguments.h"
#include "api/hook/installs.h"

namespace tidegate::hook {

/// Follows a script as far as its text allows, and collects what the installers in it would fetch.
class InstallFinder {
 public:
  explicit InstallFinder(const Path& folder) : folder_(folder) {}

  Status FollowScript(std::string_view text);
  /// Reads the words again as one script, as `eval` does.
  Status FollowJoined(WordSpan words);
  /// Unwraps `sudo`, `sh -c` and the like, and hands an installer's arguments to its reader.
  Status FollowCommand(WordSpan words);
  /// Takes note of "NAME=value".
  Status Assign(const Word& assignment);

  /// Where a path in the current command leads.
  Result<Path> Locate(const Word& path) const;
  /// Moves the current command, and no other, to the last of `folders`.
  void MoveTo(const std::vector<Word>& folders);
  /// The nearest folder, from the current one up, that holds `name`.
  std::optional<Path> FindAbove(const Path& name) const;

  void AddSpec(std::string spec) { installs_.specs.push_back(std::move(spec)); }
  void AddBuild(std::vector<std::string> specs) { installs_.builds.push_back(std::move(specs)); }
  Status AddProject(ProjectInstall project);
  Status AddRegistry(const Word& url);
  /// Fails if the files that the current command will read may not be those that are there now.
  Status CheckProjectIsSettled() const;
  /// Takes note that the current command edits a manifest.
  void NoteEdit(std::string file) { edited_ = std::move(file); }

  const Installs& installs() const { return installs_; }

 private:
  Status FollowStep(const std::vector<Step>& steps, std::size_t index);
  Status FollowProgram(WordSpan words);
  Status FollowShell(WordSpan arguments);
  Status FollowUnknownProgram(WordSpan words);
  Status ChangeFolder(std::string_view program, WordSpan arguments);
  void NoteIfProjectFile(const Word& path);

  Installs installs_;
  /// Nothing after a `cd` to a place that the text does not show.
  std::optional<Path> folder_;
  /// Where a `cd` in the current command leads.
  std::optional<std::optional<Path>> next_folder_;
  std::optional<Path> previous_folder_;
  std::vector<std::optional<Path>> pushed_folders_;
  /// A manifest or lockfile that an earlier command changes.
  std::string edited_;
  bool variable_names_installer_ = false;
  /// What the current command is given on standard input.
  std::optional<Word> input_;
  bool pipe_names_installer_ = false;
  int depth_ = 0;
  std::size_t bytes_read_ = 0;
};

/// The word's text, or an error that says why it cannot be known.
Result<std::string> TextOf(const Word& word);
/// Fails if the arguments that were read so far could mean something else.
Status CheckFlagsAreClear(const Arguments& arguments);
/// The same for a program that runs another, but only if one of its `words` names an installer.
Status CheckFlagsHideNoInstaller(const Arguments& arguments, WordSpan words);
/// The subcommand, or "" if there is none. Fails if it is unsure whether it is one of `verbs`.
Result<std::string> ReadVerb(Arguments& arguments, std::string_view verbs);
Error NotFromRegistry(std::string_view source);

/// Each of these returns false if `program` is not one of its own.
Result<bool> FollowWrapper(InstallFinder& finder, std::string_view program, WordSpan words);
Result<bool> FollowNpmInstaller(InstallFinder& finder, std::string_view program, WordSpan words);
Result<bool> FollowPythonInstaller(InstallFinder& finder, std::string_view program, WordSpan words);

}  // namespace tidegate::hook
