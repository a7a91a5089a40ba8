#include <fmt/core.h>

#include "cli/manual/command_help.h"
#include "cli/manual/ecosystem_help.h"
#include "core/text.h"
#include "core/version.h"

namespace tidegate::cli {
namespace {

constexpr std::string_view kManReference = R"(.SH EXIT STATUS
.TP
.B 0
Allowed, maybe with warnings.
.TP
.B 1
Denied.
.TP
.B 2
Bad usage or input.
.TP
.B 3
Needs review.
.TP
.B 4
Could not check or build.
.PP
.B tidegate run
exits as its command does, or with 125 if that did not run to its end.
.SH ENVIRONMENT
.TP
.B TIDEGATE_HOME
Where state is kept; by default
.I tidegate
in the XDG data folder.
.TP
.BR TIDEGATE_SERVER ", " TIDEGATE_TOKEN
A server that does the work, and the token for it.
.SH FILES
.TP
.I policy.toml
In the home: the operator's policy.
.TP
.IR tidegate.toml ", " tidegate.lock
In a project: the runtime that it asks for, and its pins.
)";

constexpr std::string_view kManEnding = R"(.SH SEE ALSO
.I README.md
and the pages beside it in
.IR /usr/share/doc/tidegate .
)";

std::string Roff(std::string_view text) {
  std::string escaped = ReplaceAll(ReplaceAll(text, "\\", "\\e"), "-", "\\-");
  escaped = ReplaceAll(ReplaceAll(escaped, "`", "\\(ga"), "'", "\\(aq");
  // A line that starts with a dot would be a request.
  return "\\&" + ReplaceAll(escaped, "\n", " ");
}

std::string RoffItems(const std::vector<OptionHelp>& items) {
  std::string text;
  for (const OptionHelp& item : items) {
    const std::string& value = item.placeholder;
    text += fmt::format(".TP\n\\fB{}\\fR{}\n{}.\n", Roff(Join(item.names, ", ")),
                        value.empty() ? "" : " \\fI" + Roff(value) + "\\fR", Roff(item.text));
  }
  return text;
}

}  // namespace

std::string ManPage(const CommandHelp& root) {
  std::string text = fmt::format(
      ".TH TIDEGATE 1 \"\" \"tidegate {}\" \"User Commands\"\n.ad l\n.nh\n{}.SH OPTIONS\n"
      "These go with any command.\n{}.SH COMMANDS\n",
      ProductVersion(), kManIntroduction, RoffItems(root.options));
  for (const CommandHelp* command : AllCommands(root)) {
    if (command == &root) continue;
    text +=
        fmt::format(".SS {}\n{}.\n{}{}", Roff(command->path + command->usage), Roff(command->text),
                    RoffItems(command->arguments), RoffItems(command->options));
  }
  return text.append(kManReference).append(kManExamples).append(kManEnding);
}

}  // namespace tidegate::cli
