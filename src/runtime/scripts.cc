#include "runtime/scripts.h"

#include <algorithm>

#include "core/text.h"
#include "pipeline/record.h"
#include "runtime/missing_libraries.h"
#include "runtime/script_downloads.h"

namespace tidegate {
namespace {

constexpr std::size_t kMostRunsOfScript = 10;
/// The guest's disk of them lies in the host's memory.
constexpr std::uint64_t kMostServedBytes = 2 * limits::kGiB;

std::vector<Finding> JudgeRun(const Context& context, const Toolchain& toolchain,
                              const ScriptOwner& owner, const ScriptJob& job,
                              const ScriptResult& result, ScriptFacts run) {
  if (owner.release != owner.archive.release()) run.carried = owner.release.ToString();
  run.integrity = owner.integrity;
  run.behaviour = result.outcome.behaviour.value_or(Behaviour{.gap = "the evidence is lost"});
  run.output = result.output;
  run.has_failed = !result.Succeeded();
  run.granted_paths = context.policy.scripts.GrantedPaths(owner.release);
  run.is_on_own_base = run.is_on_own_base || toolchain.has_base();
  run.varying_paths = result.varying_paths;
  for (const ServedFile& file : job.served) run.served_urls.push_back(file.url);
  return context.admission.LearnFromScript(owner.archive, result.key, std::move(run));
}

/// Scripts count on the unzip that most machines have, and no runtime holds. It comes last on the
/// search path. Many need none, so if it cannot be had the script gets to try without.
Status LendUnzip(Context& context, ScriptJob& job) {
  constexpr std::string_view kFolder = "/build/bin";
  constexpr std::string_view kZipStart = "PK\3\4";
  bool has_zip = false;
  for (const ServedFile& file : job.served) {
    has_zip = has_zip || (file.content.size() > kZipStart.size() &&
                          TRY(file.content.Slice(0, kZipStart.size()).ReadAll()) == kZipStart);
  }
  if (!has_zip) return Ok{};
  const Result<Content> unzip = ObtainUnzip(context);
  if (!unzip) {
    context.progress.Note("Warning: scripts get no unzip: " + unzip.error().message());
    return Ok{};
  }
  job.layer.Put(fmt::format("{}/unzip", kFolder.substr(1)), FileTree::File(*unzip, 0755));
  for (TaskStep& step : job.steps) {
    for (std::string& variable : step.environment) {
      if (variable.starts_with("PATH=") && !variable.ends_with(kFolder))
        variable += fmt::format(":{}", kFolder);
    }
  }
  return Ok{};
}

Status CheckMayRunAgain(const ScriptJob& job, std::size_t runs) {
  std::uint64_t size_bytes = 0;
  for (const ServedFile& file : job.served) size_bytes += file.content.size();
  if (runs < kMostRunsOfScript && size_bytes <= kMostServedBytes) return Ok{};
  return Error(Code::kUnavailable,
               "it still wants downloads after {} and {}, and the limits are {} and {}",
               Count(runs, "run"), HumanSize(size_bytes), kMostRunsOfScript,
               HumanSize(kMostServedBytes))
      .Hint("if the package works without its script, a reviewer can `tidegate review skip` it");
}

std::set<std::string> MissedUrlsToShow(const ScriptResult& result) {
  std::set<std::string> urls;
  for (const std::string& url : MissedUrls(result)) urls.emplace(Cut(url, "?").first);
  return urls;
}

/// For a job that succeeded.
Status NoteWhatIsLacking(const Context& context, Toolchain& toolchain, const Release& release,
                         const ScriptJob& job, const ScriptResult& result, Report& report) {
  if (const std::set<std::string> urls = MissedUrlsToShow(result); !urls.empty()) {
    report.Note(fmt::format("The script of {} went without {}, which the package may need.",
                            release.ToString(), FirstFew(urls)));
  }
  if (result.outcome.behaviour->downloads.empty()) return Ok{};
  if (std::ranges::count(result.changes, Change::Kind::kFile, &Change::kind) == 0) {
    report.Note(fmt::format(
        "Warning: the script of {} was served its downloads and left no file. It may have hidden a "
        "failure; `tidegate image inspect` shows what it printed.",
        release.ToString()));
  }
  const std::set<std::string> libraries = TRY(
      MissingLibraries(context.store, TRY(toolchain.RuntimeLayer()), job.layer, result.changes));
  if (libraries.empty()) return Ok{};
  constexpr std::size_t kShownLibraries = 40;
  report.Note(fmt::format(
      "Warning: what {} downloaded needs {}, which the image lacks. Add the system packages that "
      "have them under [runtime] packages in tidegate.toml.",
      release.ToString(), FirstFew(libraries, ", ", kShownLibraries)));
  return Ok{};
}

/// Queues the review that would spare a package its compiling, although nothing waits for it.
Status OfferPrebuilt(Context& context, const Release& release, std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    if (!finding.review || finding.verdict != Verdict::kAllow) continue;
    context.progress.Note(fmt::format(
        "{} is compiled, as its prebuilt binary is not pinned. To use that instead, approve {} in "
        "`tidegate review`",
        release.ToString(), finding.review->Id()));
    finding.verdict = Verdict::kReview;
    Report offer;
    offer.Add(release, {finding});
    TRY(QueueReviews(context, offer));
  }
  return Ok{};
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
                                                   const TaskLimits& given) {
  constexpr const char* kMoreMemory =
      "if it really needs more, raise [sandbox] memory_mib in the policy";
  constexpr const char* kRunaway = "no honest build does that; do not use this release";
  switch (outcome.ending) {
    case TaskOutcome::Ending::kTimedOut:
    case TaskOutcome::Ending::kOutOfCpu:
      return {fmt::format("did not finish within {} s", given.timeout_seconds),
              "if it is only slow, raise [sandbox] script_timeout_seconds in the policy"};
    case TaskOutcome::Ending::kOutOfMemory:
      return {fmt::format("ran out of its {} MiB of memory", given.memory_mib), kMoreMemory};
    case TaskOutcome::Ending::kOutOfScratch:
      return {fmt::format("filled its {} MiB of scratch space", given.scratch_mib), kMoreMemory};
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

Result<ScriptRun> RunScript(Context& context, Toolchain& toolchain, const ScriptOwner& owner,
                            ScriptJob& job, const ScriptFacts& known) {
  ScriptDownloads downloads(context, toolchain, owner.release, owner.integrity);
  // Every build starts from the same files, so what is served does not depend on earlier builds.
  job.served = TRY(downloads.Pinned());
  job.retries_failure = false;
  for (ScriptRun run;;) {
    TRY(LendUnzip(context, job));
    run.result = TRY(toolchain.runner().Run(owner.archive, job));
    const ScriptResult& result = run.result;
    const std::vector<std::string> wanted = downloads.WantedBy(result);
    std::vector<Finding> findings;
    if (!wanted.empty()) findings = JudgeRun(context, toolchain, owner, job, result, known);
    if (Blocks(WorstOf(findings))) return run;

    std::vector<ServedFile> files =
        TRY(downloads.Fetch(wanted, !result.Succeeded() && !job.may_fail));
    if (files.empty()) {
      // A failure that fails the build may have been chance.
      job.retries_failure = result.was_cached && !result.Succeeded() && !job.may_fail;
      if (job.retries_failure) continue;
      return run;
    }
    std::ranges::move(findings, std::back_inserter(run.earlier_findings));
    run.earlier_keys.push_back(result.key);
    std::ranges::move(files, std::back_inserter(job.served));
    std::ranges::sort(job.served, {}, &ServedFile::url);
    TRY(CheckMayRunAgain(job, run.earlier_keys.size()));
  }
}

Result<bool> ReportScript(Context& context, Toolchain& toolchain, const ScriptOwner& owner,
                          const ScriptJob& job, const ScriptRun& run, ScriptFacts known,
                          Report& report) {
  const ScriptResult& result = run.result;
  // With the earlier runs in its evidence, an image is refused once their approval is revoked.
  toolchain.run_keys().insert(run.earlier_keys.begin(), run.earlier_keys.end());
  toolchain.run_keys().insert(result.key);
  std::vector<Finding> findings =
      JudgeRun(context, toolchain, owner, job, result, std::move(known));
  TRY(OfferPrebuilt(context, owner.release, findings));
  report.Add(owner.archive.release(), run.earlier_findings);
  report.Add(owner.archive.release(), findings);
  if (Blocks(WorstOf(findings))) return true;
  if (!result.Succeeded()) return false;

  for (const ServedFile& file : job.served) {
    if (result.outcome.behaviour->downloads.contains(file.url))
      TRY(toolchain.PinDownload(file.url, *file.sha256));
  }
  TRY(NoteWhatIsLacking(context, toolchain, owner.release, job, result, report));
  return false;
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
  auto [ending, remedy] = DescribeEnding(result.outcome, result.limits);
  if (const std::set<std::string> urls = MissedUrlsToShow(result);
      !urls.empty() && remedy.empty()) {
    ending += ", and had been refused " + FirstFew(urls);
    const bool takes_approvals = context.policy.VerdictOf(Rule::kScriptNetwork) == Verdict::kReview;
    remedy =
        takes_approvals
            ? "either its site lacks that file, and [[scripts.mirror]] in the policy can name "
              "one that has it; or its downloads are not approved: revoke an approval without "
              "them, and see `tidegate review`. `tidegate review skip` leaves a script out"
            : R"(downloads need a reviewer, so the policy must have script-network = "review")";
  }
  Finding finding = context.admission.Raise(subject, "", rule, fmt::format("{} {}", what, ending),
                                            std::move(remedy.empty() ? next_step : remedy));
  finding.output = result.output;
  return finding;
}

}  // namespace tidegate
