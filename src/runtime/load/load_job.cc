// A loader is run as `LOADER PLAN REPORT`. The plan is JSON:
//
//   modules           [{release, role, name}], in order; `release` only tells them apart
//   patience_seconds  how long an import may go without progress
//   grace_seconds     how long threads, sockets and processes are waited for
//   most_seconds      how long one release may take, even with progress
//
// The report gets a line "hung INDEX" or "slow INDEX" for each module at which a release was given
// up. A package can forge it, and so hide a hang, but nothing else that it does.

#include "runtime/load/load_job.h"

#include <algorithm>
#include <array>

#include "core/embedded.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/known_paths.h"
#include "runtime/base/guest_environment.h"

namespace tidegate {
namespace {

constexpr std::string_view kLoaderFolder = "/build/load";
constexpr std::int64_t kSlowestInTimeouts = 10;

/// Some attacks act only where a pipeline's secrets are to be had.
constexpr std::array kPipelineVariables = {"CI=true",
                                           "GITHUB_ACTIONS=true",
                                           "GITHUB_EVENT_NAME=push",
                                           "GITHUB_REF=refs/heads/main",
                                           "GITHUB_REPOSITORY=corp/app",
                                           "GITHUB_RUN_ID=4182",
                                           "GITHUB_TOKEN=opens-nothing",
                                           "GITHUB_WORKFLOW=release",
                                           "GITHUB_WORKSPACE=/app",
                                           "RUNNER_OS=Linux"};

/// They come last on the search path, so a base image's own are preferred.
void LendDownloaders(std::string_view text, ScriptJob& job) {
  constexpr std::string_view kFolder = "build/bin";
  const Content script{std::string(text)};
  for (const char* name : {"curl", "wget", "pip", "pip3"})
    job.layer.Put(JoinPath(kFolder, name), FileTree::File(script, 0755));
  for (std::string& variable : job.steps.front().environment) {
    if (variable.starts_with("PATH=")) variable += fmt::format(":/{}", kFolder);
  }
}

ScriptJob JobFor(const LoadBench& bench, const LoadPlan& plan, FileTree layer) {
  constexpr std::array kRoles = {"entry", "other", "spare"};
  Json modules = Json::Array();
  for (std::size_t number = 0; number < plan.size(); ++number) {
    for (const auto& [name, role] : plan[number].second) {
      modules.Push(Json::Object({{"release", number},
                                 {"role", kRoles.at(static_cast<std::size_t>(role))},
                                 {"name", name}}));
    }
  }
  const bool is_alone = plan.size() == 1;
  const std::int64_t most_seconds = kSlowestInTimeouts * bench.timeout_seconds;
  const std::int64_t grace_seconds = bench.accelerator == Accelerator::kTcg ? 15 : 5;
  const Json text = Json::Object(
      {{"modules", std::move(modules)},
       {"patience_seconds", is_alone ? bench.timeout_seconds : (bench.timeout_seconds + 2) / 3},
       {"grace_seconds", grace_seconds},
       {"most_seconds", most_seconds}});

  const auto put = [&](const std::string& path, std::string content) {
    layer.Put(path.substr(1), FileTree::File(Content(std::move(content))));
    return path;
  };
  for (const std::string_view path : kDocumentsOnLoad) put(std::string(path), "To do: plenty.\n");
  TaskStep step{
      {bench.loader.interpreter,
       put(JoinPath(kLoaderFolder, bench.loader.file_name), std::string(bench.loader.text)),
       put(JoinPath(kLoaderFolder, "plan.json"), text.Compact()),
       JoinPath(kLoaderFolder, "report")},
      bench.loader.variables};
  step.environment.insert(step.environment.end(), kPipelineVariables.begin(),
                          kPipelineVariables.end());
  return {.label = "Loading " +
                   (is_alone ? plan.front().first.ToString() : Count(plan.size(), "release")),
          .base = {bench.runtime},
          .layer = std::move(layer),
          .steps = {std::move(step)},
          .workdir = "/app",
          .watched_folder = std::string(kLoaderFolder),
          .only_paths = {"report"},
          .shapes_image = false,
          .timeout_seconds = (is_alone ? 1 : 3) * most_seconds + 4 * grace_seconds};
}

void ReadEnding(const ScriptResult& result, LoadOutcome& outcome) {
  constexpr int kFirstSignalStatus = 128;
  const int status = result.outcome.exit_status;
  if (result.Succeeded() || !outcome.deeds.seen.gap.empty()) return;
  if (!result.HasExited()) {
    outcome.deeds.hang = "passed the microVM's limit on time, memory, output or processes";
  } else if (status > kFirstSignalStatus) {
    outcome.deeds.hang = "killed the program that was loading it";
  } else {
    outcome.failure = fmt::format("the runtime cannot run the loader (exit status {})", status);
  }
}

void ReadTroubles(std::string_view report, const LoadPlan& plan, std::int64_t timeout_seconds,
                  LoadOutcome& outcome) {
  std::vector<std::pair<const Release*, const ModuleToLoad*>> in_order;
  for (const auto& [release, modules] : plan) {
    for (const ModuleToLoad& module : modules) in_order.emplace_back(&release, &module);
  }
  for (const std::string_view line : NonEmptyLines(report)) {
    const auto [trouble, number] = Cut(line, " ");
    const std::uint64_t index = ParseUnsigned(number).value_or(in_order.size());
    if (index >= in_order.size()) continue;
    if (plan.size() > 1) {
      outcome.unfinished.insert(*in_order[index].first);
    } else if (trouble == "hung") {
      outcome.deeds.hang =
          fmt::format("hung for {} s in {:.300}", timeout_seconds, in_order[index].second->name);
    } else {
      outcome.failure =
          fmt::format("importing took more than {} s here", kSlowestInTimeouts * timeout_seconds);
    }
  }
}

}  // namespace

Result<LoadOutcome> LoadBench::Run(const MayRun& admitted, const LoadPlan& plan,
                                   FileTree layer) const {
  ScriptJob job = JobFor(*this, plan, std::move(layer));
  LendDownloaders(EMBEDDED_FILE(downloader_sh), job);
  const ScriptResult result = TRY(runner.Run(admitted, job));
  Behaviour seen = result.outcome.behaviour.value_or(Behaviour{.gap = "the evidence is lost"});
  const std::string own_command = JoinPath(kLoaderFolder, loader.file_name);
  std::erase_if(seen.commands,
                [&](const std::string& command) { return Contains(command, own_command); });
  LoadOutcome outcome{
      .deeds = Deeds::Of(std::move(seen)), .output = result.output, .key = result.key};
  ReadEnding(result, outcome);
  for (const Change& change : result.changes) {
    if (change.kind == Change::Kind::kFile && change.content.size() <= limits::kMiB)
      ReadTroubles(TRY(change.content.ReadAll()), plan, timeout_seconds, outcome);
  }
  return outcome;
}

}  // namespace tidegate
