#include <fmt/core.h>

#include "cli/manual/command_help.h"
#include "core/text.h"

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

}  // namespace tidegate::cli
