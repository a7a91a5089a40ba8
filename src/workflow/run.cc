#include "workflow/run.h"

#include "core/text.h"
#include "workflow/input_disk.h"
#include "workflow/machine.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

Result<std::vector<std::string>> EnvironmentFor(const Image& image, const RunRequest& request) {
  std::vector<std::string> environment = image.contents.environment;
  for (const std::string& variable : request.environment) {
    const std::string_view name = Cut(variable, "=").first;
    if (name.empty() || name.size() == variable.size()) {
      return Error(Code::kBadInput, "'{}' is not NAME=value", variable)
          .Hint("spell out the value: no variable of the host is passed by name");
    }
    std::erase_if(environment, [&](const std::string& old) { return Cut(old, "=").first == name; });
    environment.push_back(variable);
  }
  return environment;
}

Result<int> ExitStatusOf(const TaskOutcome& outcome, const TaskLimits& limits) {
  if (outcome.ending == TaskOutcome::Ending::kTimedOut) {
    return Error(Code::kUnavailable, "the command did not finish within {} s",
                 limits.timeout_seconds)
        .Hint("raise --timeout");
  }
  if (outcome.ending == TaskOutcome::Ending::kOutOfMemory) {
    return Error(Code::kUnavailable, "the command ran out of its {} MiB of memory",
                 limits.memory_mib)
        .Hint("raise --memory");
  }
  return outcome.exit_status;
}

Result<int> RunOpened(Context& context, const RunRequest& request, OpenImage opened) {
  std::vector<std::string> environment = TRY(EnvironmentFor(opened.image, request));
  UniqueFd hold = TRY(context.store.HoldOffCollector());
  if (!request.input.empty()) {
    opened.layers.push_back(TRY(MakeInputDisk(context, request.input, opened.image)));
  }
  const Machine machine = TRY(PrepareMachine(context));
  hold.Close();

  Task task{
      .steps = {{request.command, std::move(environment)}},
      .workdir = Path("/app") / request.workdir,
      .limits = {.memory_mib = request.memory_mib > 0 ? request.memory_mib
                                                      : context.policy.sandbox.memory_mib,
                 .timeout_seconds = request.timeout_seconds},
      .stdin_fd = request.stdin_fd,
      .on_stdout = request.on_stdout,
      .on_stderr = request.on_stderr,
  };
  for (const UniqueFd& layer : opened.layers) task.layers.push_back(layer.get());
  return ExitStatusOf(TRY(RunOnMachine(machine, task)), task.limits);
}

}  // namespace

std::optional<int> Run(Context& context, const RunRequest& request, Report& report) {
  std::optional<OpenImage> opened = OpenForUse(context, "run", request.image, report);
  if (!opened) return std::nullopt;
  Result<int> status = RunOpened(context, request, *std::move(opened));
  if (status) return *status;
  report.Fail(std::move(status).error());
  return std::nullopt;
}

}  // namespace tidegate
