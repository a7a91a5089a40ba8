#include "workflow/run/contract.h"

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "runtime/input/app_tree.h"

namespace tidegate {
namespace {

Result<std::string> ExportPath(const std::string& given) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kBadInput, "cannot export '{:.200}': {}", given, reason)
        .Hint("have the command write below /app, and name that path, as in `--export dist`");
  };
  const Result<std::string> clean = CleanPath(given);
  if (given.empty() || !clean) return refuse("it is not a plain path");
  std::string path = *clean;
  if (given.starts_with('/')) {
    if (!IsWithin(path, "app")) return refuse("it lies outside /app");
    path = std::string(Cut(*clean, "/").second);
  }
  if (IsWithin(path, "node_modules")) return refuse("node_modules belongs to the image");
  if (IsInGitFolder(path)) return refuse("nothing of a .git folder leaves a sandbox");
  return path;
}

Result<std::vector<std::string>> ExportPaths(const RunRequest& request) {
  if (!request.output.empty() && request.exports.empty()) {
    return Error(Code::kBadInput, "--output takes only what --export names, and nothing is named")
        .Hint("add `--export dist` for one path, or `--export .` for all of /app");
  }
  if (request.output.empty() && !request.exports.empty()) {
    return Error(Code::kBadInput, "--export has nowhere to put its files").Hint("add --output DIR");
  }
  std::vector<std::string> paths;
  paths.reserve(request.exports.size());
  for (const std::string& given : request.exports) paths.push_back(TRY(ExportPath(given)));
  return paths;
}

Result<TaskLimits> TaskLimitsFor(const RunLimits& asked, const Policy& policy) {
  const std::int64_t memory_mib =
      asked.memory_mib > 0 ? asked.memory_mib : policy.sandbox.memory_mib;
  if (asked.scratch_mib >= memory_mib) {
    return Error(Code::kBadInput, "{} MiB of scratch space does not fit in {} MiB of memory",
                 asked.scratch_mib, memory_mib)
        .Hint("written files are held in memory, so raise --memory too");
  }
  return TaskLimits{.memory_mib = memory_mib,
                    .cpus = asked.cpus,
                    .timeout_seconds = asked.timeout_seconds,
                    .cpu_seconds = asked.cpu_seconds,
                    .processes = asked.processes,
                    .scratch_mib = asked.scratch_mib > 0 ? asked.scratch_mib : memory_mib / 2,
                    .output_bytes = asked.output_mib * limits::kMiB};
}

Status CheckVariables(const std::vector<std::string>& variables) {
  for (const std::string& variable : variables) {
    if (!variable.starts_with('=') && Contains(variable, "=")) continue;
    return Error(Code::kBadInput, "'{}' is not NAME=value", variable)
        .Hint("spell out the value: no variable of the host is passed by name");
  }
  return Ok{};
}

}  // namespace

Result<RunContract> RunContract::Of(const RunRequest& request, const Policy& policy) {
  if (request.command.empty()) {
    return Error(Code::kBadInput, "no command was given")
        .Hint("put it after --, as in `tidegate run IMAGE -- node app.js`");
  }
  if (request.workspace.empty() && request.limits.workspace_mib > 0) {
    return Error(Code::kBadInput, "--workspace-quota has no workspace to apply to")
        .Hint("add --workspace NAME");
  }
  TRY(CheckVariables(request.environment));
  RunContract contract;
  contract.uses_gvisor = request.isolation == "gvisor";
  if (contract.uses_gvisor && policy.sandbox.min_isolation != "gvisor") {
    return Error(Code::kBadInput, "the policy demands a microVM, and gVisor is weaker")
        .Hint("leave out --isolation; only the operator can lower [sandbox] min_isolation");
  }
  contract.limits = TRY(TaskLimitsFor(request.limits, policy));
  contract.export_bytes = request.limits.export_mib * limits::kMiB;
  contract.workdir = request.workdir.empty() ? Path("/app") : Path("/app") / request.workdir;
  contract.exports = TRY(ExportPaths(request));
  return contract;
}

Error RunContract::Breach(TaskOutcome::Ending ending) const {
  const auto breach = [](const std::string& what, const char* hint) {
    return Error(Code::kUnavailable, "the command {}", what).Hint(hint);
  };
  switch (ending) {
    case TaskOutcome::Ending::kOutOfMemory:
      return breach(fmt::format("ran out of its {} MiB of memory", limits.memory_mib),
                    "raise --memory");
    case TaskOutcome::Ending::kOutOfCpu:
      return breach(fmt::format("used up its {} s of CPU time", limits.cpu_seconds),
                    "raise --cpu-time");
    case TaskOutcome::Ending::kTooManyProcesses:
      return breach(fmt::format("wanted more than {} processes and threads", limits.processes),
                    "raise --processes, or have it start fewer workers");
    case TaskOutcome::Ending::kOutOfScratch:
      return breach(fmt::format("filled its {} MiB of scratch space", limits.scratch_mib),
                    "raise --scratch, and --memory with it, since written files are held there");
    case TaskOutcome::Ending::kTooMuchOutput:
      return breach(fmt::format("printed more than {} MiB", limits.output_bytes >> 20),
                    "raise --max-output, or have it write a file to --export");
    default:
      return breach(fmt::format("did not finish within {} s", limits.timeout_seconds),
                    "raise --timeout");
  }
}

}  // namespace tidegate
