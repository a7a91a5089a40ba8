#include "cli/manual/command_help.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "core/text.h"
#include "gate/names/edits.h"

namespace tidegate::cli {
namespace {

std::string HelpLine(std::string_view term, std::string_view text) {
  constexpr std::size_t kTermWidth = 22;
  if (term.size() <= kTermWidth) return fmt::format("  {:{}}  {}\n", term, kTermWidth, text);
  return fmt::format("  {}\n{}", term, HelpLine("", text));
}

std::string HelpSection(std::string_view title, const std::vector<OptionHelp>& items) {
  std::string text = items.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const OptionHelp& item : items)
    text += HelpLine(Trim(Join(item.names, ", ") + " " + item.placeholder), item.text);
  return text;
}

std::string SeeHelpOf(const CommandHelp& command) {
  return fmt::format("see `{} --help`", command.path);
}

/// "did you mean X? ", or nothing if no name is close.
std::string GuessAmong(const std::vector<std::string>& names, std::string_view word) {
  const std::string typed = ToLower(word);
  for (const int edits : {1, 2}) {
    // Two edits turn any short word into another.
    if (edits == 2 && typed.size() < 7) break;
    for (const std::string& name : names) {
      if (name == typed || FindEdits(name, typed, edits))
        return fmt::format("did you mean {}? ", name);
    }
  }
  return "";
}

}  // namespace

std::string HelpText(const CommandHelp& command, const CommandHelp& root) {
  std::string text = fmt::format("{}\n\nUsage: {} [OPTIONS]{}{}\n", command.text, command.path,
                                 command.usage, command.commands.empty() ? "" : " COMMAND");
  if (!command.commands.empty()) text += "\nCommands:\n";
  for (const CommandHelp& own : command.commands) text += HelpLine(own.name, own.text);
  text += HelpSection("Arguments", command.arguments) + HelpSection("Options", command.options);
  if (command.path == root.path) return text;
  return text + fmt::format("\n`{} --help` lists the options of every command, such as --json.\n",
                            root.path);
}

Error UsageError(const CommandHelp& command, std::string_view problem) {
  return Error(Code::kBadInput, "{}", problem).Hint(SeeHelpOf(command));
}

Error MisplacedArgument(const CommandHelp& command, std::string_view problem) {
  return Error(Code::kBadInput, "{}", problem)
      .Hint(fmt::format("write `{}{}`; {}", command.path, command.usage, SeeHelpOf(command)));
}

Error UnexpectedWord(const CommandHelp& command, const CommandHelp& root, std::string_view word) {
  const bool is_option = word.starts_with('-');
  if (!is_option && command.commands.empty())
    return MisplacedArgument(command, fmt::format("unexpected argument '{}'", word));
  std::vector<std::string> names;
  if (is_option) {
    // Its value may be a secret.
    word = Cut(word, "=").first;
    for (const CommandHelp* owner : {&command, &root}) {
      for (const OptionHelp& option : owner->options) names.push_back(option.names.back());
    }
  } else {
    for (const CommandHelp& own : command.commands) names.push_back(own.name);
  }
  return Error(Code::kBadInput, "unknown {} '{}'", is_option ? "option" : "command", word)
      .Hint(GuessAmong(names, word) + SeeHelpOf(command));
}

}  // namespace tidegate::cli
