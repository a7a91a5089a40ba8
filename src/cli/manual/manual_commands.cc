#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/command_help.h"

namespace tidegate::cli {

void AddManualCommands(CommandSpec root) {
  const auto printing = [root](std::string (*write)(const CommandHelp&)) {
    return [root, write](Invocation& invocation) {
      const std::string text = write(root.Help());
      return invocation.Answer(Json::Object({{"verdict", "allow"}, {"text", text}}), text);
    };
  };
  root.Subcommand("manual", "Print the manual page, for `man -l -`").Does(printing(ManPage));
  CommandSpec completions = root.Subcommand("completions", "Print a shell's completion script");
  completions.Subcommand("bash", "For bash").Does(printing(BashCompletion));
  completions.Subcommand("zsh", "For zsh").Does(printing(ZshCompletion));
  completions.Subcommand("fish", "For fish").Does(printing(FishCompletion));
}

}  // namespace tidegate::cli
