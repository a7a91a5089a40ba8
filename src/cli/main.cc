#include <fcntl.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <exception>

#include "api/builds/build_job.h"
#include "api/builds/load_queue.h"
#include "api/v1/handlers.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/command_help.h"
#include "cli/manual/ecosystem_help.h"
#include "core/parallel.h"
#include "core/text.h"
#include "workflow/ecosystems.h"
#include "workflow/loading.h"

namespace tidegate::cli {
namespace {

void PrepareProcess() {
  // Many threads fetch, and each would keep the memory of the largest package that it has read.
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_ARENA_MAX, static_cast<int>(CoreCount()));
  // Memory that is given back costs a page fault to get again, and a build does that by the
  // thousand.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
  // A closed pipe or a full quota should be an error that we can explain, not a silent death.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  // If a standard stream is closed, no file of ours may take its number.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

/// `manual` and `completions`, which describe whatever `root` holds by the time that they run.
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

void DescribeCommands(CommandSpec root, GlobalOptions& options) {
  root.Flag("--json", options.json, "Print the result as JSON, whatever the outcome")
      .NonEmptyOption("--policy", "FILE", options.policy,
                      "Use this policy, not the home's policy.toml")
      .NonEmptyOption("--home", "DIR", options.home, "Keep state here, not in $TIDEGATE_HOME")
      .NonEmptyOption(
          "--server", "URL", options.server,
          "For vet, build, review, mcp and hook: ask this `tidegate serve`, with $TIDEGATE_TOKEN")
      .Flag("--offline", options.offline, "Use only what is cached")
      .Flag("-q,--quiet", options.quiet, "Show no progress");
  AddVetCommand(root);
  AddLockCommands(root);
  AddWhyCommand(root);
  AddInspectCommand(root);
  AddTrustCommands(root);
  AddBuildCommand(root);
  AddRunCommands(root);
  AddImageCommands(root);
  AddReviewCommands(root);
  AddAuditCommands(root);
  AddFeedsCommands(root);
  AddPolicyCommands(root);
  AddServerCommands(root);
  AddTokenCommands(root);
  AddAgentCommands(root);
  AddHomeCommands(root);
  AddManualCommands(root);
}

Result<int> Dispatch(CommandLine& command_line, std::vector<std::string> arguments,
                     GlobalOptions& options, Invocation& invocation) try {
  DescribeCommands(command_line.root(), options);
  const auto own_end =
      arguments.begin() + static_cast<std::ptrdiff_t>(command_line.CountOwnWords(arguments));
  if (own_end != arguments.end())
    options.trailing.assign(*own_end == "--" ? own_end + 1 : own_end, arguments.end());
  arguments.erase(own_end, arguments.end());
  // Known before parsing, so that a usage error is JSON too.
  options.json = std::ranges::count(arguments, "--json") > 0;

  const bool may_pull = std::ranges::count(arguments, "pull") > 0;
  const Action action = TRY(command_line.Parse(std::move(arguments)));
  if (!options.trailing.empty() && command_line.CommandName() != "run") {
    return Error(Code::kBadInput, "only `tidegate run` takes words after --")
        .Hint("leave out the --");
  }
  TRY(invocation.ChooseServer(command_line.CommandName()));
  Result<int> status = action(invocation);
  // Only after what fills the home, so that looking at it changes nothing.
  if (may_pull ||
      IsAmong(command_line.CommandName(), "add build diff graph inspect lock run sbom vet"))
    invocation.KeepHomeToBudget();
  return status;
} catch (const std::exception& exception) {
  return Error(Code::kSystem, "{}", exception.what());
}

int Main(std::vector<std::string> arguments) {
  PrepareProcess();
  if (!arguments.empty() && arguments.front() == api::kJobProcessFlag) {
    return api::JobProcessMain(std::span(arguments).subspan(1), {{"build", api::BuildInJobProcess},
                                                                 {"load", api::LoadInJobProcess},
                                                                 {"vet", api::VetInJobProcess}});
  }
  if (arguments.size() == 1 && arguments.front() == kLoadProcessFlag) return LoadProcessMain();
  GlobalOptions options;
  Invocation invocation(options);
  CommandLine command_line(kProgramHelp);
  Result<int> status = Dispatch(command_line, std::move(arguments), options, invocation);
  if (status) return *status;
  Report report;
  report.Fail(std::move(status).error());
  const int failure = invocation.Conclude(report);
  // After any other status than 2 from its hook, an agent runs the command unchecked.
  if (command_line.CommandName() == "hook") return 2;
  return command_line.CommandName() == "run" ? kRunFailed : failure;
}

}  // namespace
}  // namespace tidegate::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only when memory runs out
  tidegate::RegisterEcosystems();
  return tidegate::cli::Main({argv + 1, argv + argc});
}
