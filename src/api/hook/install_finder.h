#pragma once

#include <map>
#include <optional>

#include "api/hook/command_words.h"
#include "api/hook/installs.h"
#include "api/hook/script_files.h"

namespace tidegate::hook {

struct ShellVariable {
  Word value;
  bool is_exported = false;
  bool is_inherited = false;
};
using ShellVariables = std::map<std::string, ShellVariable, std::less<>>;

/// Follows a script as far as its text allows, and collects what the installers in it would fetch.
class InstallFinder {
 public:
  InstallFinder(const Path& folder, const std::vector<std::string>& environment);

  Status FollowScript(std::string_view text);
  /// Reads the words again as one script, as `eval` does.
  Status FollowJoined(WordSpan words);
  /// Unwraps `sudo`, `sh -c` and the like, and hands an installer's arguments to its reader.
  Status FollowCommand(WordSpan words);

  /// Exports "NAME=value" to the current command, or with `lasts` to the later ones too.
  Status Assign(const Word& assignment, bool lasts = false);
  /// Takes a variable from the current command; with an empty name, all but HOME.
  void Unset(std::string_view name);
  /// For a command that is run in a Python environment which cannot be found.
  void ForgetPython();
  /// Nothing unless it is exported.
  std::optional<Word> Variable(std::string_view name) const;
  const ShellVariables& variables() const { return shell_.variables; }

  /// Where a path in the current command leads.
  Result<Path> Locate(const Word& path) const;
  /// Moves the current command, and no other, to the last of `folders`.
  void MoveTo(const std::vector<Word>& folders);
  /// The nearest folder, from the current one up, that holds `name`.
  std::optional<Path> FindAbove(const Path& name) const;
  std::optional<Path> FindOnPath(std::string_view program) const;
  ScriptFiles& files() { return files_; }
  const ScriptFiles& files() const { return files_; }
  /// Whether the current command runs whenever the script gets as far as it.
  bool IsCertain() const { return step_ == nullptr || step_->is_certain; }
  const std::optional<Word>& input() const { return input_; }

  /// The current command, of which `rest` is what follows the installer's subcommand.
  TypedCommand Typed(WordSpan rest) const;
  /// Ignores one that has neither specs nor a project.
  void Add(Install install);
  Status AddRegistry(Ecosystem ecosystem, const Word& url);
  void Doubt(std::string reason);
  /// Doubts the install if it has a flag that is not known.
  void DoubtUnknownFlags(const Arguments& arguments);
  /// The overrides that `npm pkg set` adds, as "name@spec", by the project's folder.
  std::multimap<Path, std::string>& added_overrides() { return added_overrides_; }

  const Installs& installs() const { return installs_; }
  bool has_used_first_folder() const { return has_used_first_folder_; }

 private:
  /// What a subshell cannot change for its parent.
  struct ShellState {
    /// Nothing after a `cd` to a place that the text does not show.
    std::optional<Path> folder;
    ShellVariables variables;
    /// Whether no `cd` has left the folder that the script starts in.
    bool is_in_first_folder = true;
  };

  /// The current folder. Notes if that is the first one.
  const std::optional<Path>& Folder() const;

  Status FollowSteps(const std::vector<Step>& steps, std::size_t begin, std::size_t end);
  Status FollowLoop(const std::vector<Step>& steps, std::size_t index);
  Status FollowStep(Step step);
  Status FollowProgram(WordSpan words);
  Result<bool> FollowBuiltin(std::string_view program, WordSpan arguments);
  Status FollowShell(WordSpan arguments);
  Status FollowUnknownProgram(WordSpan words);
  Status ChangeFolder(std::string_view program, WordSpan arguments);
  Status Activate(const Word& script);

  Installs installs_;
  mutable bool has_used_first_folder_ = false;
  ScriptFiles files_;
  std::multimap<Path, std::string> added_overrides_;
  /// For the current command, and for the one after it.
  ShellState shell_;
  ShellState next_shell_;
  std::optional<Path> previous_folder_;
  std::vector<std::optional<Path>> pushed_folders_;
  /// The present value of each `for` loop's variable.
  std::map<std::string, std::string> loop_values_;
  const Step* step_ = nullptr;
  /// Where the outermost of the current commands starts in the script.
  std::size_t offset_ = 0;
  bool variable_names_installer_ = false;
  /// What the current command is given on standard input.
  std::optional<Word> input_;
  bool pipe_names_installer_ = false;
  bool pipe_downloads_ = false;
  /// The latest steps of the current script that name an installer, and that download.
  std::optional<std::size_t> last_mention_;
  std::optional<std::size_t> last_download_;
  int depth_ = 0;
  std::size_t bytes_read_ = 0;
};

/// For a program in Python or JavaScript that the command holds.
Status CheckCodeRunsNoInstaller(std::string_view code);

/// Each of these returns false if `program` is not one of its own.
Result<bool> FollowWrapper(InstallFinder& finder, std::string_view program, WordSpan words);
Result<bool> FollowNpmInstaller(InstallFinder& finder, std::string_view program, WordSpan words);
/// `typed` is the program as the command has it, which tells its Python.
Result<bool> FollowPythonInstaller(InstallFinder& finder, std::string_view program,
                                   const Word& typed, WordSpan words);
/// Also false for a subcommand whose choices are not modelled.
bool FollowApt(InstallFinder& finder, std::string_view program, WordSpan words);
Result<bool> FollowOtherInstaller(InstallFinder& finder, std::string_view program, WordSpan words);

/// Takes note of what any other program, or a command's redirections, may do to files.
void FollowFileCommand(InstallFinder& finder, std::string_view program, WordSpan words);
void FollowOutputs(InstallFinder& finder, const Step& step);
/// Takes each manifest, lockfile and settings file that the words mention to be changed.
void NoteNamedFiles(InstallFinder& finder, WordSpan words);

}  // namespace tidegate::hook
