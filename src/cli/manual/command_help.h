#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate::cli {

struct OptionHelp {
  /// With their dashes, the long one last. For an argument, its one name.
  std::vector<std::string> names;
  /// What stands for its value, such as "FILE" or "run|skip"; empty for a flag.
  std::string placeholder;
  /// Its only values, if they are known.
  std::vector<std::string> choices;
  std::string text;
};

/// What `--help` knows of one command.
struct CommandHelp {
  /// "ls".
  std::string name;
  /// "tidegate image ls".
  std::string path;
  std::string text;
  /// What follows `path`: " IMAGE [DIR]".
  std::string usage;
  std::vector<OptionHelp> arguments;
  std::vector<OptionHelp> options;
  std::vector<CommandHelp> commands;
};

/// Every command from `root` down, each before its own.
std::vector<const CommandHelp*> AllCommands(const CommandHelp& root);

/// What `--help` prints for `command`, which is `root` or one below it.
std::string HelpText(const CommandHelp& command, const CommandHelp& root);

/// The manual page, in roff.
std::string ManPage(const CommandHelp& root);

/// Scripts that complete commands, options and their values. Those of `root` go with any command.
std::string BashCompletion(const CommandHelp& root);
std::string ZshCompletion(const CommandHelp& root);
std::string FishCompletion(const CommandHelp& root);

/// `problem`, and where to read how `command` is used.
Error UsageError(const CommandHelp& command, std::string_view problem);

/// The same for an argument too few or too many, with the form that `command` takes.
Error MisplacedArgument(const CommandHelp& command, std::string_view problem);

/// For a word that neither `command` nor `root` takes. Names the one that was probably meant.
Error UnexpectedWord(const CommandHelp& command, const CommandHelp& root, std::string_view word);

}  // namespace tidegate::cli
