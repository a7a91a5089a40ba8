#include "ecosystems/npm/scripts.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <ranges>
#include <set>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/script_changes.h"
#include "gate/downloads.h"
#include "runtime/base/guest_environment.h"
#include "runtime/script_downloads.h"
#include "runtime/scripts.h"

namespace tidegate::npm {
namespace {

/// As much as Linux lets a program start with.
constexpr std::size_t kVariablesBytes = 2 * limits::kMiB;

/// Counts as it goes: a name is repeated for all below it, so a small manifest can fill any memory.
Status Flatten(const std::string& name, JsonView value, std::vector<std::string>& environment,
               std::size_t& size_bytes) {
  size_bytes += name.size();
  if (value && !value.IsObject() && !value.IsArray()) {
    const bool is_plain = value.String() || value.Bool() == false;
    const std::string text = is_plain ? value.Text() : value.Dump();
    size_bytes += text.size();
    environment.push_back(name + "=" + text);
  }
  if (size_bytes > kVariablesBytes) {
    return Error(Code::kUnsafeArchive,
                 "`config` and `engines` in its package.json make more than {} of variables",
                 HumanSize(kVariablesBytes))
        .Hint("no honest package needs that; do not use this release");
  }
  for (const auto& [key, member] : value.Members()) {
    TRY(Flatten(fmt::format("{}_{}", name, key), member, environment, size_bytes));
  }
  for (std::size_t index = 0; const JsonView item : value.Items()) {
    TRY(Flatten(fmt::format("{}_{}", name, index++), item, environment, size_bytes));
  }
  return Ok{};
}

bool RunsAnyOf(const PackageDescription& package,
               std::initializer_list<std::string_view> programs) {
  return std::ranges::any_of(package.scripts, [&](const InstallScript& script) {
    const std::vector<std::string_view> words = Words(script.command, " \t;&|()");
    return std::ranges::find_first_of(words, programs) != words.end();
  });
}

bool DownloadsAddon(const PackageDescription& package) {
  return RunsAnyOf(package, {"node-pre-gyp", "prebuild-install"});
}

std::string SearchPath(const std::string& path, const RuntimeLayout& layout) {
  std::string search_path;
  for (const std::string_view folder : LookupFolders(path)) {
    search_path += fmt::format("/app/{}:", PathInNodeModules(folder, ".bin"));
  }
  if (!layout.node_gyp_folder.empty()) search_path += layout.node_gyp_folder + ":";
  return search_path + layout.search_path;
}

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

/// Whether a script's command says that it builds an addon, or downloads one that it could build.
bool CallsForCompiler(const PackageDescription& package) {
  return DownloadsAddon(package) || RunsAnyOf(package, {"node-gyp"});
}

void AddVariableTo(std::vector<TaskStep>& steps, const char* variable) {
  for (TaskStep& step : steps) step.environment.emplace_back(variable);
}

/// The package whose archive holds the one at `path`: a bundled package has none of its own.
const ImagePackage& CarrierOf(const Installation& installation, const std::string& path) {
  auto carrier = installation.packages.find(path);
  for (std::string_view folder = path;
       carrier == installation.packages.end() || carrier->second.integrity.empty();) {
    assert(!folder.empty());
    folder = ParentOf(folder);
    carrier = installation.packages.find(std::string(folder));
  }
  return carrier->second;
}

class ScriptSequence {
 public:
  ScriptSequence(const ScriptPhase& phase, Installation& installation, Report& report)
      : phase_(phase),
        context_(phase.context),
        installation_(installation),
        modules_(installation.modules),
        changes_(phase.context.policy.scripts, installation),
        report_(report) {}

  void RunAll() && {
    std::vector<std::string> waiting = ScriptOrder(modules_);
    while (!waiting.empty() && !has_broken_down_) {
      std::vector<Turn> turns = TakeTurns(waiting);
      ParallelFor(turns.size(), turns.size(), [&](std::size_t i) { turns[i].run = Run(turns[i]); });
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
    ScriptFacts known;
    bool is_optional = false;
    /// Whether it gets a second try, with a compiler.
    bool may_need_compiler = false;
    /// Whether this try is only for a prebuilt binary.
    bool seeks_prebuilt = false;
    std::optional<Result<ScriptRun>> run;
  };

  bool IsToRun(const std::string& path) const {
    return modules_.packages().contains(path) && installation_.packages.contains(path) &&
           !IsSkipped(context_, installation_, path);
  }

  Result<ScriptRun> Run(Turn& turn) const {
    return RunScript(context_, phase_.toolchain, turn.owner, turn.job, turn.known);
  }

  ScriptOwner OwnerOf(const std::string& path) const {
    const ImagePackage& carrier = CarrierOf(installation_, path);
    const auto archive =
        std::ranges::find(phase_.admitted.archives(), carrier.release, &AdmittedArchive::release);
    assert(archive != phase_.admitted.archives().end());
    return {*archive, installation_.packages.at(path).release, carrier.integrity};
  }

  /// It would only ask for the same files in its own name, and need a decision of its own.
  bool NeedsMissingDownload(const std::string& path) const {
    return !lack_downloads_.empty() &&
           std::ranges::any_of(modules_.ClosureOf(path),
                               [&](auto& needed) { return lack_downloads_.contains(needed); });
  }

  /// The next scripts, as far as none of them sees another's package, so that they can run side by
  /// side and still give what they would one after the other.
  std::vector<Turn> TakeTurns(std::vector<std::string>& waiting) {
    constexpr std::size_t kMostAtOnce = 16;
    std::vector<Turn> turns;
    PathSet seen;
    while (!waiting.empty() && turns.size() < kMostAtOnce) {
      const std::string path = waiting.front();
      if (IsToRun(path) && !NeedsMissingDownload(path)) {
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
    const RuntimeLayout& layout = phase_.toolchain.layout();
    turn.seeks_prebuilt = DownloadsAddon(package) && layout.has_compiler;
    const bool compiles = CallsForCompiler(package) && !turn.seeks_prebuilt;
    turn.may_need_compiler = turn.seeks_prebuilt ||
                             (!compiles && modules_.FolderOf(path).Find("binding.gyp") != nullptr);
    turn.job = {.label = "Running the install scripts of " + turn.owner.release.ToString(),
                .workdir = "/app/" + path,
                .watched_folder = "/",
                .only_paths = changes_.WatchedFor(path, turn.owner.release),
                .unwatched = {JoinPath(path, "node_modules")},
                .has_short_paths = true,
                .may_fail = turn.is_optional || turn.may_need_compiler};
    turn.job.steps = TRY(ScriptSteps(path, package, phase_.target, layout));
    // So that node-gyp gives up at once, even on a base that has a compiler.
    if (turn.seeks_prebuilt) AddVariableTo(turn.job.steps, "NODE_GYP_FORCE_PYTHON=/bin/false");
    turn.job.base = {TRY(phase_.toolchain.LayerForScript(compiles))};
    turn.job.compiles = compiles || turn.job.base.front() != TRY(phase_.toolchain.RuntimeLayer());
    turn.job.layer = TRY(modules_.LayerFor({path}));
    for (const std::string& seen : modules_.ClosureOf(path)) {
      if (installation_.patches.contains(seen)) turn.known.is_on_own_base = true;
      const auto listed = installation_.packages.find(seen);
      if (seen != path && listed != installation_.packages.end())
        turn.known.dependencies.push_back(listed->second.release.ToString());
    }
    return turn;
  }

  Status GiveCompiler(Turn& turn) const {
    turn.job.label = "Compiling " + turn.owner.release.ToString();
    turn.job.base = {TRY(phase_.toolchain.LayerForScript(true))};
    turn.job.compiles = true;
    turn.job.may_fail = turn.is_optional;
    turn.job.steps = TRY(ScriptSteps(turn.path, modules_.packages().at(turn.path).description,
                                     phase_.target, phase_.toolchain.layout()));
    // Not for all: node-gyp-build and sharp would then pass over the binaries that they ship.
    if (turn.seeks_prebuilt) AddVariableTo(turn.job.steps, "npm_config_build_from_source=true");
    turn.seeks_prebuilt = false;
    return Ok{};
  }

  Status Conclude(Turn& turn) {
    ScriptRun run = TRY(*std::move(turn.run));
    const ScriptResult& result = run.result;
    bool is_held_back = TRY(Take(turn, run));
    if (turn.may_need_compiler && result.HasExited() && !result.Succeeded() && !is_held_back &&
        modules_.packages().contains(turn.path)) {
      TRY(GiveCompiler(turn));
      run = TRY(Run(turn));
      is_held_back = TRY(Take(turn, run));
    }
    if (is_held_back && !result.outcome.refused_in_order.empty()) lack_downloads_.insert(turn.path);
    phase_.toolchain.evidence().Push(EvidenceOf(turn.owner.release, result).Add("path", turn.path));
    if (modules_.packages().contains(turn.path) && !result.Succeeded() &&
        (!is_held_back || !result.HasExited()))
      Fail(turn, result);
    return Ok{};
  }

  /// Not if tidegate.lock pins what it was refused: the same pins must give the same image.
  Result<bool> MayCompileInstead(const Turn& turn, const ScriptResult& result) const {
    if (!turn.seeks_prebuilt || !result.HasExited() || result.Succeeded()) return false;
    const std::vector<std::string> urls = MissedUrls(result);
    for (const std::string& url : urls | std::views::take(kMostDownloads)) {
      if (TRY(phase_.toolchain.LocksDownload(url))) return false;
    }
    return true;
  }

  /// Applies what it changed, and has what it did judged. Returns whether that holds it back.
  Result<bool> Take(const Turn& turn, const ScriptRun& run) {
    ScriptFacts known = turn.known;
    known.is_compiled_instead = TRY(MayCompileInstead(turn, run.result));
    // The failure of another optional package may have taken this one along.
    if (run.result.Succeeded() && modules_.packages().contains(turn.path))
      changes_.Apply(turn.path, turn.owner, run.result, known);
    return ReportScript(context_, phase_.toolchain, turn.owner, turn.job, run, std::move(known),
                        report_);
  }

  /// Not the script's own failure, so the next would fare no better.
  void BreakDown(const Release& release, const Error& error) {
    has_broken_down_ = true;
    report_.Add(
        release,
        {context_.admission.Raise(
            release, "", error.code() == Code::kIntegrity ? Rule::kIntegrity : Rule::kCouldNotCheck,
            "its install scripts could not be run: " + error.message(), error.hint())});
  }

  void Fail(const Turn& turn, const ScriptResult& result) {
    const std::vector<InstallScript>& scripts =
        modules_.packages().at(turn.path).description.scripts;
    const InstallScript& script = scripts[std::min(result.outcome.step, scripts.size() - 1)];
    // A limit depends on the machine and its policy, so it must never decide what an image holds.
    const bool is_left_out = turn.is_optional && result.HasExited();
    Finding finding = DescribeFailure(
        context_, turn.owner.release,
        fmt::format("its {} script ({:.200})", script.event, script.command), result,
        "if the package works without its script, the operator can list it under [scripts] skip; "
        "if it needs a compiler, "
        "put `compiler = true` in tidegate.toml",
        is_left_out ? Rule::kOptionalSkipped : Rule::kScriptFailed);
    if (is_left_out) {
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
  ScriptChanges changes_;
  Report& report_;
  PathSet failed_;
  PathSet lack_downloads_;
  bool has_broken_down_ = false;
};

}  // namespace

Result<std::vector<TaskStep>> ScriptSteps(const std::string& path,
                                          const PackageDescription& package, const Target& target,
                                          const RuntimeLayout& layout) {
  std::vector<std::string> shared = {
      "PATH=" + SearchPath(path, layout),
      std::string(kGuestHome),
      std::string(kGuestLocale),
      "INIT_CWD=/app",
      "NODE=" + layout.node,
      "npm_command=ci",
      "npm_config_local_prefix=/app",
      "npm_config_node_gyp=" + layout.node_gyp,
      // With the headers at hand, node-gyp has none to download.
      "npm_config_nodedir=" + layout.node_headers,
      std::string(kGuestBytecodeCache),
      fmt::format("npm_config_user_agent=npm/{} node/v{} {} {} workspaces/false",
                  target.node_installer_version, target.node_version, target.os, target.cpu),
      "npm_execpath=" + layout.node_installer,
      "npm_node_execpath=" + layout.node,
      fmt::format("npm_package_json=/app/{}/package.json", path),
      "npm_package_name=" + package.manifest.name,
      "npm_package_version=" + package.manifest.version,
  };
  // For what a base image lacks.
  std::erase_if(shared,
                [](std::string_view variable) { return Cut(variable, "=").second.empty(); });
  if (const Result<JsonDocument> json = JsonDocument::Parse(package.manifest_json)) {
    std::size_t size_bytes = 0;
    TRY(Flatten("npm_package_config", (*json)["config"], shared, size_bytes));
    TRY(Flatten("npm_package_engines", (*json)["engines"], shared, size_bytes));
  }
  for (const auto& [name, file] : package.manifest.bins) {
    shared.push_back(fmt::format("npm_package_bin_{}={}", name, file));
  }

  std::vector<TaskStep> steps;
  for (const auto& [event, command] : package.scripts) {
    TaskStep& step =
        steps.emplace_back(TaskStep{{"/bin/sh", "-c", command}, layout.WithVariables(shared)});
    step.environment.push_back("npm_lifecycle_event=" + event);
    step.environment.push_back("npm_lifecycle_script=" + command);
  }
  return steps;
}

bool IsSkipped(const Context& context, const Installation& installation, const std::string& path) {
  const auto listed = installation.packages.find(path);
  if (listed == installation.packages.end()) return false;
  const Release& release = listed->second.release;
  return context.policy.scripts.skip.Covers(release) ||
         !context.admission.ScriptBanOn(release).empty() ||
         context.decisions().SkipsScripts(release, CarrierOf(installation, path).integrity);
}

void RunInstallScripts(const ScriptPhase& phase, Installation& installation, Report& report) {
  ScriptSequence(phase, installation, report).RunAll();
}

void NoteForbiddenScripts(const Context& context, const Installation& installation) {
  std::map<std::string, std::set<std::string>> by_ban;
  for (const auto& [path, package] : installation.modules.packages()) {
    const auto listed = installation.packages.find(path);
    if (package.description.scripts.empty() || listed == installation.packages.end()) continue;
    const Release& release = listed->second.release;
    const std::string ban = context.admission.ScriptBanOn(release);
    if (!ban.empty()) by_ban[ban].insert(release.package.name());
  }
  for (const auto& [ban, names] : by_ban) {
    context.progress.Note(
        fmt::format("The project does not let {} run install scripts: {}", FirstFew(names), ban));
  }
}

std::vector<std::string> SkippedScripts(const Context& context, const Installation& installation,
                                        bool skips_all) {
  std::set<std::string> releases;
  for (const auto& [path, package] : installation.modules.packages()) {
    if (package.description.scripts.empty() ||
        !(skips_all || IsSkipped(context, installation, path)))
      continue;
    releases.insert(package.description.manifest.name + "@" + package.description.manifest.version);
  }
  return {releases.begin(), releases.end()};
}

}  // namespace tidegate::npm
