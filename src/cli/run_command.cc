#include <unistd.h>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "workflow/run.h"

namespace tidegate::cli {
namespace {

struct RunOptions {
  RunRequest request;
  std::string input;
};

Result<int> RunInSandbox(Invocation& invocation, RunOptions options) {
  RunRequest& request = options.request;
  const std::vector<std::string>& trailing = invocation.options().trailing;
  if (trailing.empty()) {
    return Error(Code::kBadInput, "no command was given")
        .Hint("put it after --, as in `tidegate run IMAGE -- node app.js`");
  }
  request.command = trailing;
  request.input = options.input;
  request.stdin_fd = STDIN_FILENO;
  request.on_stdout = PrintToStdout;
  request.on_stderr = [](std::string_view piece) { return WriteAll(STDERR_FILENO, piece); };

  Report report;
  if (const std::optional<int> status = Run(*TRY(invocation.OpenContext()), request, report)) {
    return *status;
  }
  invocation.Conclude(report);
  return kRunFailed;
}

}  // namespace

void AddRunCommand(CommandSpec root) {
  const auto options = std::make_shared<RunOptions>();
  RunRequest& request = options->request;
  root.Subcommand("run", "Run the command after -- over an image, in a fresh microVM")
      .Argument("IMAGE", request.image, "A digest, a unique prefix of one, or a tag")
      .Option("--input", "DIR", options->input, "Show this folder at /app; writes are discarded")
      .Option("--workdir", "DIR", request.workdir, "Start here: absolute, or relative to /app")
      .Repeated("--env", "NAME=VALUE", request.environment, "Set a variable")
      .Number("--memory", "MIB", request.memory_mib, 256, "The VM's memory")
      .Number("--timeout", "SECONDS", request.timeout_seconds, 1,
              "Stop the command after this long")
      .Does([options](Invocation& invocation) { return RunInSandbox(invocation, *options); });
}

}  // namespace tidegate::cli
