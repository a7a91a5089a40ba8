#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "core/text.h"
#include "core/unicode.h"
#include "sandbox/task.h"
#include "workflow/run/evidence.h"
#include "workflow/run/run.h"
#include "workflow/run/workspace.h"

namespace tidegate::cli {
namespace {

/// Lends the terminal at standard input to a sandbox, and restores it when destroyed or when a
/// signal ends the process. There may be one at a time.
class RawTerminal {
 public:
  RawTerminal() = default;
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

  /// For Task::terminal. The first call makes the terminal raw, so that until a sandbox wants it,
  /// Ctrl-C still stops tidegate.
  TerminalSize Poll();

 private:
  bool is_raw_ = false;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler reads it.
termios settings_before_raw;

void RestoreTerminal() {
  tcsetattr(STDIN_FILENO, TCSANOW, &settings_before_raw);
}

void RestoreTerminalAndDie(int signal) {
  RestoreTerminal();
  std::ignore = raise(signal);
}

void RestoreTerminalOnFatalSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGALRM,
                           SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = RestoreTerminalAndDie;
    action.sa_flags = SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

/// Whether a person is at standard input and output, and this process may use their terminal.
bool IsInteractive() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return false;
  // A background job that changed the terminal's settings would be stopped.
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

RawTerminal::~RawTerminal() {
  if (is_raw_) RestoreTerminal();
}

TerminalSize RawTerminal::Poll() {
  if (!is_raw_ && tcgetattr(STDIN_FILENO, &settings_before_raw) == 0) {
    RestoreTerminalOnFatalSignals();
    termios raw = settings_before_raw;
    cfmakeraw(&raw);
    is_raw_ = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
  }
  winsize size{};
  if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return {24, 80};
  return {size.ws_row, size.ws_col};
}

struct RunOptions {
  RunRequest request;
  std::string terminal = "auto";
};

RunOutcome RunAttached(Invocation& invocation, const RunOptions& options) {
  RunRequest request = options.request;
  request.command = invocation.options().trailing;
  request.stdin_fd = STDIN_FILENO;
  request.on_stdout = PrintToStdout;
  request.on_stderr = [](std::string_view piece) { return WriteAll(STDERR_FILENO, piece); };
  RawTerminal terminal;
  if (options.terminal == "always" || (options.terminal == "auto" && IsInteractive())) {
    request.terminal = [&terminal] { return terminal.Poll(); };
  }

  Result<Context*> context = invocation.OpenContext();
  if (context) return Run(**context, request);
  RunOutcome outcome;
  outcome.report.Fail(std::move(context).error());
  // The first failure is the one to show.
  std::ignore = WriteEvidence(request, {}, &outcome.report);
  return outcome;
}

void WarnOfWithheld(const std::vector<Withheld>& withheld) {
  constexpr std::size_t kShown = 20;
  for (std::size_t i = 0; i < std::min(kShown, withheld.size()); ++i) {
    PrintToStderr(
        fmt::format("Warning: left out {}: {}\n", Printable(withheld[i].path), withheld[i].reason));
  }
  if (withheld.size() <= kShown) return;
  PrintToStderr(fmt::format("Warning: left out {} more; --evidence lists them all\n",
                            withheld.size() - kShown));
}

Result<int> RunInSandbox(Invocation& invocation, const RunOptions& options) {
  const RunOutcome outcome = RunAttached(invocation, options);
  WarnOfWithheld(outcome.withheld);
  if (outcome.exit_status) return *outcome.exit_status;
  invocation.Conclude(outcome.report);
  return kRunFailed;
}

void AddLimitOptions(CommandSpec& run, RunLimits& limits) {
  const auto add = [&](const char* name, const char* unit, std::int64_t& value, const char* what) {
    run.Number(name, unit, value, 0, fmt::format("{}; {} by default, 0 for no limit", what, value));
  };
  add("--timeout", "SECONDS", limits.timeout_seconds, "Limit the wall time");
  add("--cpu-time", "SECONDS", limits.cpu_seconds, "Limit the CPU time");
  add("--processes", "N", limits.processes, "Limit the processes and threads");
  add("--max-output", "MIB", limits.output_mib, "Limit what is printed");
  run.Number("--cpus", "N", limits.cpus, 1, "Give it this many CPUs; 1 by default")
      .Number("--memory", "MIB", limits.memory_mib, 256,
              "Limit memory; by default as in the policy")
      .Number("--scratch", "MIB", limits.scratch_mib, 1,
              "Limit written files; by default to half of the memory")
      .Number("--max-export", "MIB", limits.export_mib, 1,
              fmt::format("Limit the exports, and the patch; {} by default", limits.export_mib))
      .Number("--workspace-quota", "MIB", limits.workspace_mib, 1,
              fmt::format("Set the workspace's quota; {} at first", WorkspaceRecord().quota_mib));
}

std::vector<std::string> WorkspaceRow(const WorkspaceRecord& record) {
  std::vector<std::string> images;
  images.reserve(record.images.size());
  for (const auto& use : record.images) images.push_back(use.image.substr(0, 19));
  return {record.name, HumanSize(record.size_bytes), fmt::format("{} MiB", record.quota_mib),
          images.empty() ? "" : FormatTimestamp(record.images.back().last_run_at),
          Join(images, ",")};
}

Result<int> ListWorkspaces(Invocation& invocation) {
  const Store& store = TRY(invocation.OpenContext())->store;
  Json workspaces = Json::Array();
  std::vector<std::vector<std::string>> rows = {{"NAME", "SIZE", "QUOTA", "LAST RUN", "IMAGES"}};
  for (const std::string& name : TRY(WorkspaceNames(store))) {
    if (const Result<WorkspaceRecord> record = DescribeWorkspace(store, name)) {
      workspaces.Push(ToJson(*record));
      rows.push_back(WorkspaceRow(*record));
    } else {
      workspaces.Push(Json::Object({{"name", name}, {"error", record.error().message()}}));
      rows.push_back({name, "", "", "", record.error().message()});
    }
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"workspaces", workspaces}}),
                           Table(rows));
}

Result<int> RemoveWorkspaces(Invocation& invocation, const std::vector<std::string>& names) {
  const Store& store = TRY(invocation.OpenContext())->store;
  for (const std::string& name : names) TRY(RemoveWorkspace(store, name));
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"removed", names}}), "");
}

}  // namespace

void AddRunCommands(CommandSpec root) {
  const auto options = std::make_shared<RunOptions>();
  RunRequest& request = options->request;
  CommandSpec run = root.Subcommand("run", "Run a command over an image, in a fresh sandbox");
  run.Argument("IMAGE", request.target,
               "A digest, a unique prefix of one or a tag; a PROJECT, to build and take as input; "
               "or a Python script, whose arguments then stand for COMMAND")
      .Trailing("COMMAND")
      .Option("--input", "DIR", request.input, "Show a copy of this folder at /app")
      .Repeated("--include", "PATH", request.includes,
                "Show this part of the input though git ignores it, or it holds credentials")
      .Option("--workdir", "DIR", request.workdir, "Start here: absolute, or relative to /app")
      .Repeated("--env", "NAME=VALUE", request.environment, "Set a variable")
      .Option("--workspace", "NAME", request.workspace, "Keep changes to /app for later runs")
      .Option("--output", "DIR", request.output, "Copy what --export names into this folder")
      .Repeated("--export", "PATH", request.exports, "A file or folder of /app, for --output")
      .Option("--patch", "FILE", request.patch_file,
              "Write the changes to the input for `git apply`")
      .Option("--evidence", "FILE", request.evidence_file, "Record the run as JSON")
      .Choice("--isolation", request.isolation, {"microvm", "gvisor"},
              "Use a microVM (the default), or gVisor if the policy allows it")
      .Choice("--terminal", options->terminal, {"auto", "always", "never"},
              "Give the command a terminal; by default if standard input and output are one")
      .Does([options](Invocation& invocation) { return RunInSandbox(invocation, *options); });
  AddPartOptions(run, request.selection);
  AddLimitOptions(run, request.limits);

  const auto names = std::make_shared<std::vector<std::string>>();
  CommandSpec workspace = root.Subcommand("workspace", "Manage the files that runs have kept");
  workspace.Subcommand("ls", "List the workspaces, and the images that have run over each")
      .Does(ListWorkspaces);
  workspace.Subcommand("rm", "Remove workspaces and their files")
      .RequiredArguments("NAME", *names, "As given to `run --workspace`")
      .Does([names](Invocation& invocation) { return RemoveWorkspaces(invocation, *names); });
}

}  // namespace tidegate::cli
