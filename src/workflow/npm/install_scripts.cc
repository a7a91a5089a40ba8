#include "workflow/npm/install_scripts.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/npm/script_steps.h"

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

/// A link may lead anywhere in node_modules, but only by climbing first and then descending: after
/// a name that may itself be a link, ".." could end up anywhere.
bool StaysInNodeModules(const std::string& link, const std::string& target) {
  const std::optional<std::string> reached = ResolvePath(ParentOf(link), target);
  const std::vector<std::string_view> names = Words(target, "/");
  return reached && Contains("/" + *reached + "/", "/node_modules/") &&
         std::ranges::is_partitioned(names, [](auto name) { return name == ".." || name == "."; });
}

/// Returns the paths of the links that were dropped.
std::vector<std::string> Apply(const std::vector<Change>& changes, const std::string& path,
                               FileTree& folder) {
  std::vector<std::string> dropped;
  for (const Change& change : changes) {
    // An honest guest reports nothing here, but the guest is not trusted.
    if (IsWithin(change.path, "node_modules")) continue;
    switch (change.kind) {
      case Change::Kind::kRemoved:
        folder.Remove(change.path);
        break;
      case Change::Kind::kDirectory:
        folder.MakeDirectory(change.path);
        break;
      case Change::Kind::kFile:
        folder.Put(change.path, FileTree::File(change.content, change.executable ? 0755 : 0644));
        break;
      case Change::Kind::kSymlink:
        if (StaysInNodeModules(JoinPath(path, change.path), change.link_target)) {
          folder.Put(change.path, FileTree::Symlink(change.link_target));
        } else {
          dropped.push_back(change.path);
        }
        break;
    }
  }
  return dropped;
}

Finding DescribeScriptFailure(const ScriptPhase& phase, const Release& release,
                              const PackageDescription& package, const ScriptResult& result) {
  const InstallScript& script =
      package.scripts[std::min(result.outcome.step, package.scripts.size() - 1)];
  return DescribeFailure(
      phase.context, release, fmt::format("its {} script ({:.200})", script.event, script.command),
      result,
      "scripts get no network and no compiler; if the package works without its script, build with "
      "--scripts=skip");
}

class ScriptSequence {
 public:
  ScriptSequence(const ScriptPhase& phase, Installation& installation, Report& report)
      : phase_(phase),
        installation_(installation),
        modules_(installation.modules),
        report_(report) {}

  void RunAll() && {
    for (const std::string& path : ScriptOrder(modules_)) {
      if (!modules_.packages().contains(path) || !installation_.packages.contains(path)) continue;
      const Release release = installation_.packages.at(path).release;
      if (const Status ran = Run(path, release); !ran) {
        // Not the script's own failure, so the next would fare no better.
        report_.Add(release,
                    {phase_.context.gate.Raise(
                        release, "",
                        ran.FailedWith(Code::kIntegrity) ? Rule::kIntegrity : Rule::kCouldNotCheck,
                        "its install scripts could not be run: " + ran.error().message(),
                        ran.error().hint())});
        break;
      }
    }
  }

 private:
  Status Run(const std::string& path, const Release& release) {
    const PackageDescription& package = modules_.packages().at(path).description;
    ScriptJob job{.label = "Running the install scripts of " + release.ToString(),

                  .steps = ScriptSteps(path, package, phase_.target),
                  .folder = "/app/" + path,
                  .unwatched = {"node_modules"}};
    job.base.push_back(TRY(phase_.toolchain.LayerForScript(false)));
    job.layer = TRY(modules_.LayerFor(path));
    const ScriptResult result = TRY(phase_.toolchain.runner().Run(job));
    phase_.toolchain.evidence().Push(EvidenceOf(release, result).Add("path", path));
    if (!result.Succeeded()) {
      Fail(path, release, result.outcome, DescribeScriptFailure(phase_, release, package, result));
      return Ok{};
    }
    const std::vector<std::string> dropped = Apply(result.changes, path, modules_.FolderOf(path));
    if (!dropped.empty()) {
      report_.Add(release,
                  {phase_.context.gate.Raise(
                      release, installation_.packages.at(path).integrity, Rule::kDroppedEntry,
                      fmt::format("dropped {} that its script made and that may lead out "
                                  "of node_modules, such as '{}'",
                                  Count(dropped.size(), "link"), dropped.front()))});
    }
    return Ok{};
  }

  void Fail(const std::string& path, const Release& release, const TaskOutcome& outcome,
            Finding finding) {
    // A limit depends on the machine and its policy, so it must never decide what an image holds.
    if (phase_.tree.entries.at(path).optional && outcome.ending == TaskOutcome::Ending::kExited) {
      finding.rule = Rule::kOptionalSkipped;
      finding.verdict = phase_.context.policy.VerdictOf(finding.rule);
      finding.message = "left out, as it is optional and " + finding.message;
      finding.next_step.clear();
      failed_.insert(path);
      KeepOnly(phase_.reselect(failed_));
    }
    report_.Add(release, {finding});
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
  Installation& installation_;
  NodeModules& modules_;
  Report& report_;
  PathSet failed_;
};

}  // namespace

void RunInstallScripts(const ScriptPhase& phase, Installation& installation, Report& report) {
  ScriptSequence(phase, installation, report).RunAll();
}

}  // namespace tidegate::npm
