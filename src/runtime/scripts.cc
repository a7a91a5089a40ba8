#include "runtime/scripts.h"

#include <algorithm>

#include "core/text.h"
#include "verifier/verified_archive.h"

namespace tidegate {
namespace {

Result<Content> FetchDownload(Context& context, const PinnedDownload& download) {
  const Url url = TRY(Url::Parse(download.url));
  const std::vector<std::string>& origins = context.policy.scripts.download_origins;
  if (std::ranges::count(origins, url.origin()) == 0) {
    return Error(Code::kUnavailable, "the policy does not approve {}", url.origin())
        .Hint("the operator can list it under [scripts] download_origins");
  }
  const auto fetch = [&]() -> Result<std::string> {
    const Upstream upstream{.url = url, .file_origins = origins};
    return TRY(context.http.Get(upstream, {.url = url, .max_bytes = limits::kArchiveBytes})
                   .As(Code::kUnavailable))
        .body;
  };
  const VerifiedArchive file =
      TRY(ObtainArchive(context.store.archives(), {{"the reviewer", Integrity(download.sha256)}},
                        fetch, context.progress));
  return Content(std::string(file.bytes()));
}

std::vector<std::string> ChangedPaths(const ScriptResult& result) {
  constexpr std::size_t kMostListed = 200;
  std::vector<std::string> paths;
  for (const Change& change : result.changes) {
    if (change.kind != Change::Kind::kDirectory && paths.size() < kMostListed)
      paths.push_back(change.path);
  }
  return paths;
}

/// How a job ended, and the next step if that was a limit.
std::pair<std::string, std::string> DescribeEnding(const TaskOutcome& outcome,
                                                   const SandboxPolicy& policy) {
  constexpr const char* kMoreMemory =
      "if it really needs more, raise [sandbox] memory_mib in the policy";
  constexpr const char* kRunaway = "no honest build does that; do not use this release";
  switch (outcome.ending) {
    case TaskOutcome::Ending::kTimedOut:
    case TaskOutcome::Ending::kOutOfCpu:
      return {fmt::format("did not finish within {} s", policy.script_timeout_seconds),
              "if it is only slow, raise [sandbox] script_timeout_seconds in the policy"};
    case TaskOutcome::Ending::kOutOfMemory:
      return {fmt::format("ran out of its {} MiB of memory", policy.memory_mib), kMoreMemory};
    case TaskOutcome::Ending::kOutOfScratch:
      return {fmt::format("filled its {} MiB of scratch space", policy.memory_mib / 2),
              kMoreMemory};
    case TaskOutcome::Ending::kTooManyProcesses:
      return {fmt::format("started more than {} processes at once", kMostScriptProcesses),
              kRunaway};
    case TaskOutcome::Ending::kTooMuchOutput:
      return {fmt::format("printed more than {}", HumanSize(kMostScriptOutputBytes)), kRunaway};
    case TaskOutcome::Ending::kExited:
      break;
  }
  return {fmt::format("exited with status {}", outcome.exit_status), ""};
}

}  // namespace

Result<std::vector<ServedFile>> FetchPinnedDownloads(Context& context, Toolchain& toolchain,
                                                     const ScriptOwner& owner) {
  std::vector<ServedFile> files;
  for (const PinnedDownload& download :
       context.decisions().DownloadsPinnedFor(owner.release, owner.integrity)) {
    TRY(toolchain.PinDownload(download.url, download.sha256));
    Content content = TRY(FetchDownload(context, download).While(WithoutSecrets(download.url)));
    files.push_back({download.url, std::move(content)});
  }
  return files;
}

bool ReportScript(const Context& context, Toolchain& toolchain, const ScriptOwner& owner,
                  const ScriptJob& job, const ScriptResult& result, ScriptFacts run,
                  Report& report) {
  if (owner.release != owner.archive.release()) run.carried = owner.release.ToString();
  run.integrity = owner.integrity;
  run.behaviour = result.outcome.behaviour.value_or(Behaviour{.gap = "the evidence is lost"});
  run.output = result.output;
  run.granted_paths = context.policy.scripts.GrantedPaths(owner.release);
  run.is_on_own_base = toolchain.has_base();
  toolchain.run_keys().insert(result.key);
  run.varying_paths = result.varying_paths;
  for (const ServedFile& file : job.served) run.served_urls.push_back(file.url);
  const std::vector<Finding> findings =
      context.admission.LearnFromScript(owner.archive, result.key, std::move(run));
  report.Add(owner.archive.release(), findings);
  return Blocks(WorstOf(findings));
}

Json EvidenceOf(const Release& release, const ScriptResult& result) {
  const std::optional<Behaviour>& behaviour = result.outcome.behaviour;
  return Json::Object({{"ecosystem", NameOf(release.package.ecosystem())},
                       {"package", release.ToString()},
                       {"exit_status", result.outcome.exit_status},
                       {"changes", result.changes.size()},
                       {"changed_files", ChangedPaths(result)},
                       {"accelerator", result.accelerator},
                       {"cached", result.was_cached},
                       {"output", result.output},
                       {"behaviour", behaviour ? behaviour->ToJson() : Json()}});
}

Finding DescribeFailure(const Context& context, const Subject& subject, std::string_view what,
                        const ScriptResult& result, std::string next_step, Rule rule) {
  auto [ending, remedy] = DescribeEnding(result.outcome, context.policy.sandbox);
  Finding finding = context.admission.Raise(subject, "", rule, fmt::format("{} {}", what, ending),
                                            std::move(remedy.empty() ? next_step : remedy));
  finding.output = result.output;
  return finding;
}

}  // namespace tidegate
