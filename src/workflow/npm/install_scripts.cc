#include "workflow/npm/install_scripts.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/npm/script_changes.h"
#include "workflow/npm/script_steps.h"
#include "workflow/scripts/quarantine.h"

namespace tidegate::npm {
namespace {

/// The packages that have scripts, each after all that it depends on, as far as cycles allow.
std::vector<std::string> ScriptOrder(const NodeModules& modules) {
  std::vector<std::string> order;
  PathSet seen;
  // An explicit stack, since a hostile lockfile can chain more packages than recursion could.
  std::vector<std::pair<std::string, bool>> stack;
  for (const auto& [path, package] : modules.packages()) {
    if (!package.description.scripts.empty()) stack.emplace_back(path, false);
  }
  std::ranges::reverse(stack);
  while (!stack.empty()) {
    auto [path, dependencies_done] = std::move(stack.back());
    stack.pop_back();
    if (dependencies_done) {
      if (!modules.packages().at(path).description.scripts.empty()) order.push_back(path);
    } else if (seen.insert(path).second) {
      stack.emplace_back(path, true);
      for (std::string& next : modules.DependenciesOf(path))
        stack.emplace_back(std::move(next), false);
    }
  }
  return order;
}

std::vector<std::string> GrantedPaths(const ScriptPolicy& policy, const Release& release) {
  std::vector<std::string> paths;
  for (const ScriptPolicy::Grant& grant : policy.grants) {
    if (grant.packages.Covers(release))
      paths.insert(paths.end(), grant.paths.begin(), grant.paths.end());
  }
  return paths;
}

class ScriptSequence {
 public:
  ScriptSequence(const ScriptPhase& phase, Installation& installation, Report& report)
      : phase_(phase),
        context_(phase.context),
        installation_(installation),
        modules_(installation.modules),
        report_(report) {}

  void RunAll() && {
    std::vector<std::string> waiting = ScriptOrder(modules_);
    while (!waiting.empty() && !has_broken_down_) {
      std::vector<Turn> turns = TakeTurns(waiting);
      ParallelFor(turns.size(), turns.size(), [&](std::size_t i) {
        turns[i].result = phase_.toolchain.runner().Run(turns[i].job);
      });
      for (Turn& turn : turns) {
        if (const Status done = Conclude(turn); !done) BreakDown(turn.owner.release, done.error());
      }
    }
  }

 private:
  struct Turn {
    std::string path;
    ScriptOwner owner;
    ScriptJob job;
    bool is_optional = false;
    /// Whether it gets a second try, with a compiler.
    bool may_need_compiler = false;
    std::optional<Result<ScriptResult>> result;
  };

  bool IsToRun(const std::string& path) const {
    return modules_.packages().contains(path) && installation_.packages.contains(path) &&
           !context_.policy.scripts.skip.Covers(installation_.packages.at(path).release);
  }

  ScriptOwner OwnerOf(const std::string& path) const {
    ScriptOwner owner{installation_.packages.at(path).release};
    for (std::string_view folder = path; owner.integrity.empty() && !folder.empty();
         folder = ParentOf(folder)) {
      const auto carrier = installation_.packages.find(std::string(folder));
      if (carrier != installation_.packages.end()) owner.integrity = carrier->second.integrity;
    }
    return owner;
  }

  /// The next scripts, as far as none of them sees another's package, so that they can run side by
  /// side and still give what they would one after the other.
  std::vector<Turn> TakeTurns(std::vector<std::string>& waiting) {
    constexpr std::size_t kMostAtOnce = 16;
    std::vector<Turn> turns;
    PathSet seen;
    while (!waiting.empty() && turns.size() < kMostAtOnce) {
      const std::string path = waiting.front();
      if (IsToRun(path)) {
        const std::set<std::string> closure = modules_.ClosureOf(path);
        if (seen.contains(path) || std::ranges::any_of(turns, [&](const Turn& turn) {
              return closure.contains(turn.path);
            }))
          break;
        seen.insert(closure.begin(), closure.end());
        if (Result<Turn> turn = Prepare(path)) {
          turns.push_back(*std::move(turn));
        } else {
          BreakDown(OwnerOf(path).release, turn.error());
          break;
        }
      }
      waiting.erase(waiting.begin());
    }
    return turns;
  }

  Result<Turn> Prepare(const std::string& path) {
    const PackageDescription& package = modules_.packages().at(path).description;
    const auto entry = phase_.tree.entries.find(path);
    Turn turn{.path = path,
              .owner = OwnerOf(path),
              .is_optional = entry != phase_.tree.entries.end() && entry->second.optional};
    const bool compiles = CallsForCompiler(package);
    turn.may_need_compiler = !compiles && modules_.FolderOf(path).Find("binding.gyp") != nullptr;
    turn.job = {.label = "Running the install scripts of " + turn.owner.release.ToString(),
                .workdir = "/app/" + path,
                .watched_folder = "/app",
                .only_paths = GrantedPaths(context_.policy.scripts, turn.owner.release),
                .unwatched = {JoinPath(path, "node_modules")},
                .may_fail = turn.is_optional || turn.may_need_compiler};
    turn.job.only_paths.push_back(path);
    turn.job.steps = TRY(ScriptSteps(path, package, phase_.target, phase_.toolchain.layout()));
    turn.job.served = TRY(FetchPinnedDownloads(context_, phase_.toolchain, turn.owner));
    turn.job.base = {TRY(phase_.toolchain.LayerForScript(compiles))};
    turn.job.layer = TRY(modules_.LayerFor(path));
    return turn;
  }

  Status Conclude(Turn& turn) {
    ScriptResult result = TRY(*std::move(turn.result));
    const Release& release = turn.owner.release;
    bool is_held_back = JudgeScript(context_, turn.owner, result, report_);
    if (turn.may_need_compiler && result.HasExited() && !result.Succeeded() && !is_held_back) {
      turn.job.base = {TRY(phase_.toolchain.LayerForScript(true))};
      turn.job.may_fail = turn.is_optional;
      result = TRY(phase_.toolchain.runner().Run(turn.job));
      is_held_back = JudgeScript(context_, turn.owner, result, report_);
    }
    phase_.toolchain.evidence().Push(EvidenceOf(release, result).Add("path", turn.path));
    // The failure of another optional package may have taken this one along.
    if (!modules_.packages().contains(turn.path)) return Ok{};
    if (!result.Succeeded()) {
      if (!is_held_back || !result.HasExited()) Fail(turn, result);
      return Ok{};
    }

    const std::vector<std::string> dropped =
        ApplyScriptChanges(result.changes, turn.path,
                           GrantedPaths(context_.policy.scripts, release), modules_.FolderOf(""));
    if (dropped.empty()) return Ok{};
    report_.Add(release,
                {context_.gate.Raise(release, turn.owner.integrity, Rule::kDroppedEntry,
                                     fmt::format("dropped {} that its script made and that may "
                                                 "lead out of node_modules, such as '{}'",
                                                 Count(dropped.size(), "link"),
                                                 RelativePath(turn.path, dropped.front())))});
    return Ok{};
  }

  /// Not the script's own failure, so the next would fare no better.
  void BreakDown(const Release& release, const Error& error) {
    has_broken_down_ = true;
    report_.Add(
        release,
        {context_.gate.Raise(
            release, "", error.code() == Code::kIntegrity ? Rule::kIntegrity : Rule::kCouldNotCheck,
            "its install scripts could not be run: " + error.message(), error.hint())});
  }

  void Fail(const Turn& turn, const ScriptResult& result) {
    const std::vector<InstallScript>& scripts =
        modules_.packages().at(turn.path).description.scripts;
    const InstallScript& script = scripts[std::min(result.outcome.step, scripts.size() - 1)];
    Finding finding = DescribeFailure(
        context_, turn.owner.release,
        fmt::format("its {} script ({:.200})", script.event, script.command), result,
        "if the package works without its script, the operator can list it under [scripts] skip; "
        "if it needs a compiler, "
        "put `compiler = true` in tidegate.toml");
    // A limit depends on the machine and its policy, so it must never decide what an image holds.
    if (turn.is_optional && result.HasExited()) {
      finding.rule = Rule::kOptionalSkipped;
      finding.verdict = context_.policy.VerdictOf(finding.rule);
      finding.message = "left out, as it is optional and " + finding.message;
      finding.next_step.clear();
      failed_.insert(turn.path);
      KeepOnly(phase_.reselect(failed_));
    }
    report_.Add(turn.owner.release, {finding});
  }

  void KeepOnly(const PathSet& selected) {
    for (const auto& [path, entry] : phase_.tree.entries) {
      if (selected.contains(path) || !modules_.packages().contains(path)) continue;
      modules_.Remove(path);
      std::erase_if(installation_.packages,
                    [&gone = path](const auto& package) { return IsWithin(package.first, gone); });
    }
  }

  const ScriptPhase& phase_;
  Context& context_;
  Installation& installation_;
  NodeModules& modules_;
  Report& report_;
  PathSet failed_;
  bool has_broken_down_ = false;
};

}  // namespace

void RunInstallScripts(const ScriptPhase& phase, Installation& installation, Report& report) {
  ScriptSequence(phase, installation, report).RunAll();
}

}  // namespace tidegate::npm
