#pragma once

// A small face over CLI11, which keeps its heavy header out of each command's file.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/result.h"

namespace CLI {
class App;
}

namespace tidegate::cli {

class Invocation;
struct CommandHelp;

/// Returns the exit status.
using Action = std::function<Result<int>(Invocation&)>;

/// Describes one command. The variables that it fills must outlive the parse.
class CommandSpec {
 public:
  CommandSpec Subcommand(const std::string& name, const std::string& help);

  CommandSpec& Flag(const std::string& name, bool& value, const std::string& help);
  CommandSpec& Option(const std::string& name, const std::string& placeholder, std::string& value,
                      const std::string& help);
  /// Refuses an empty value. For an option without which less is checked.
  CommandSpec& NonEmptyOption(const std::string& name, const std::string& placeholder,
                              std::string& value, const std::string& help);
  CommandSpec& Number(const std::string& name, const std::string& placeholder, std::int64_t& value,
                      std::int64_t min, const std::string& help);
  CommandSpec& Choice(const std::string& name, std::string& value,
                      const std::vector<std::string>& choices, const std::string& help);
  /// An option that may be given more than once.
  CommandSpec& Repeated(const std::string& name, const std::string& placeholder,
                        std::vector<std::string>& values, const std::string& help);
  /// The same, but with no value it gives `bare`.
  CommandSpec& RepeatedOrBare(const std::string& name, const std::string& placeholder,
                              std::vector<std::string>& values, const std::string& bare,
                              const std::string& help);
  /// Required, unless `value` already holds a default.
  CommandSpec& Argument(const std::string& name, std::string& value, const std::string& help);
  CommandSpec& Arguments(const std::string& name, std::vector<std::string>& values,
                         const std::string& help);
  CommandSpec& RequiredArguments(const std::string& name, std::vector<std::string>& values,
                                 const std::string& help);
  /// Says in the help that words follow "--". They are never parsed.
  CommandSpec& Trailing(const std::string& name);
  CommandSpec& Does(Action action);

  /// Of this command and all below it.
  CommandHelp Help() const;

 private:
  friend class CommandLine;
  CommandSpec(CLI::App* app, Action* chosen) : app_(app), chosen_(chosen) {}

  CLI::App* app_;
  Action* chosen_;
};

class CommandLine {
 public:
  explicit CommandLine(const std::string& description);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// Its options are accepted after any command too.
  CommandSpec root() { return {app_.get(), &chosen_}; }
  /// How many of `arguments` are tidegate's own: those before "--", or before the first word that
  /// follows `run SCRIPT` and is none of its options.
  std::size_t CountOwnWords(const std::vector<std::string>& arguments) const;
  /// The action of the command that `arguments` name, or one that prints help.
  Result<Action> Parse(std::vector<std::string> arguments);
  /// The first command among the arguments, even if they did not parse.
  std::string CommandName() const;

 private:
  std::unique_ptr<CLI::App> app_;
  Action chosen_;
};

}  // namespace tidegate::cli
