#include "ecosystems/npm/preparation.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/resolution.h"
#include "resolver/npm/lockfiles/project.h"
#include "runtime/scripts.h"
#include "runtime/tree_files.h"

namespace tidegate::npm {
namespace {

/// A tool may itself come from a repository, and so may its tools.
constexpr int kMostNestedPreparations = 3;

/// One copy of a package that has to be prepared.
struct Unprepared {
  const AdmittedArchive* archive;
  std::string path;
  /// With the scripts that prepare it.
  PackageDescription description;
  FileTree files;
};

std::vector<Unprepared> FindUnprepared(const AdmittedSet& admitted, const LockTree& tree,
                                       Installation& installation) {
  std::vector<Unprepared> found;
  for (const auto& [path, entry] : tree.entries) {
    const auto listed = installation.packages.find(path);
    if (entry.kind != LockEntry::Kind::kForeign || listed == installation.packages.end()) continue;
    const auto archive = std::ranges::find_if(admitted.archives(), [&](const auto& each) {
      return each.release() == listed->second.release && each.candidate().source;
    });
    if (archive == admitted.archives().end() || !archive->candidate().source->is_repository)
      continue;
    Unprepared package{&*archive, path, installation.modules.packages().at(path).description,
                       installation.modules.FolderOf(path)};
    package.files.Remove("node_modules");
    const Result<std::string> text = package.files.Find("package.json")->content().ReadAll();
    const Result<JsonDocument> json = JsonDocument::Parse(text ? *text : "");
    package.description.scripts.clear();
    for (const std::string event : {"prepare", "prepack"}) {
      const std::string command = json ? (*json)["scripts"][event].Text() : "";
      // npm and bun do not pack a repository as they would to publish it.
      if (!command.empty() && (event == "prepare" || !RecordsBundles(tree.format)))
        package.description.scripts.push_back({event, command});
    }
    if (!package.description.scripts.empty()) found.push_back(std::move(package));
  }
  return found;
}

void PrepareAll(const ScriptPhase& phase, Installation& installation, Report& report, int depth);

class Preparation {
 public:
  Preparation(const ScriptPhase& phase, const Unprepared& package, int depth, Report& report)
      : phase_(phase),
        context_(phase.context),
        package_(package),
        release_(package.archive->release()),
        depth_(depth),
        report_(report) {}

  Status Run(Installation& installation) && {
    std::optional<FileTree> tools = TRY(InstallTools());
    if (!tools) return Ok{};
    ScriptJob job{.label = "Preparing " + release_.ToString(),
                  .base = {TRY(phase_.toolchain.LayerForScript(false))},
                  .layer = *std::move(tools),
                  .steps = TRY(ScriptSteps("", package_.description, phase_.target,
                                           phase_.toolchain.layout())),
                  .workdir = "/app",
                  .watched_folder = "/app",
                  .unwatched = {"node_modules"}};
    AddFiles(package_.files, job.layer.MakeDirectory("app"));
    known_.is_on_own_base = known_.is_on_own_base || installation.patches.contains(package_.path);

    const ScriptOwner owner{*package_.archive, release_,
                            installation.packages.at(package_.path).integrity};
    const ScriptRun run = TRY(RunScript(context_, phase_.toolchain, owner, job, known_));
    const ScriptResult& result = run.result;
    phase_.toolchain.evidence().Push(EvidenceOf(release_, result).Add("path", package_.path));
    const bool is_held_back =
        TRY(ReportScript(context_, phase_.toolchain, owner, job, run, known_, report_));
    if (result.Succeeded()) {
      Keep(result.changes, installation.modules.FolderOf(package_.path));
    } else if (!is_held_back || !result.HasExited()) {
      report_.Add(release_, {DescribeFailure(context_, release_, "its preparation", result,
                                             "pin a commit that builds; if it works as it is, the "
                                             "operator can list it under [scripts] skip")});
    }
    return Ok{};
  }

 private:
  /// The members of its workspace may have node_modules of their own already.
  static void AddFiles(const FileTree& files, FileTree& folder) {
    for (const auto& [name, child] : files.children()) {
      if (child.is_directory()) {
        AddFiles(child, folder.MakeDirectory(name));
      } else {
        folder.Put(name, child);
      }
    }
  }

  /// Packing leaves out links and dependencies.
  static void Keep(const std::vector<Change>& changes, FileTree& folder) {
    for (const Change& change : changes) {
      if (Contains("/" + change.path + "/", "/node_modules/")) continue;
      if (change.kind == Change::Kind::kRemoved) folder.Remove(change.path);
      if (change.kind == Change::Kind::kFile)
        folder.Put(change.path, FileTree::File(change.content, change.executable ? 0755 : 0644));
    }
  }

  Result<std::optional<Project>> LoadTools(Report& report) const {
    const ProjectFiles files = FilesIn(package_.files, "");
    const Result<std::string> lockfile = FindLockfile(files);
    if (lockfile && !lockfile->ends_with(".json")) return TRY(Project::Load(files, *lockfile));
    if (!lockfile && !TRY(LoadWorkspace(files)).front().manifest.dependencies.empty()) {
      report.Note(fmt::format(
          "{} has no one lockfile, so what prepares it was resolved just now, and may change.",
          package_.archive->candidate().source->Location()));
    }
    // As `npm install` would, this keeps the pins that fit.
    std::optional<ResolvedProject> resolved =
        TRY(ResolveProject(context_, files, {.target = phase_.target}, report));
    if (!resolved) return std::nullopt;
    return std::move(resolved->project);
  }

  Result<std::optional<FileTree>> BuildTools(Report& report) {
    std::optional<Project> project = TRY(LoadTools(report));
    if (!project) return std::nullopt;
    LockTree& tree = project->tree;
    Installation tools = FetchAndLayOut(
        context_, tree, CheckTree(context_, tree, phase_.target, {}, report), report);
    if (const auto admitted = Admission::AdmitAll(std::move(tools.admitted), report)) {
      const auto reselect = [&](const PathSet& failed) {
        return SelectEntries(tree, phase_.target, {}, failed);
      };
      const ScriptPhase own{context_, phase_.toolchain, *admitted, tree, phase_.target, reselect};
      PrepareAll(own, tools, report, depth_ + 1);
      if (!Blocks(report.verdict())) RunInstallScripts(own, tools, report);
    }
    AddDependencyPaths(tree, report);
    if (Blocks(report.verdict())) return std::nullopt;
    for (const auto& [path, tool] : tools.packages)
      known_.dependencies.push_back(tool.release.ToString());
    return TRY(std::move(tools.modules).TakeLayer());
  }

  /// Nothing if the report says why they may not be had.
  Result<std::optional<FileTree>> InstallTools() {
    if (depth_ == kMostNestedPreparations)
      return Error(Code::kUnavailable, "repositories are nested over {} deep", depth_);
    Report own;
    std::optional<FileTree> tools = TRY(BuildTools(own));
    if (own.error()) return *own.error();
    for (const Subject& subject : own.MostUrgentFirst()) {
      DependencyPath& via = own.Add(subject).via;
      via.insert(via.begin(), "the build of " + release_.ToString());
    }
    report_.Merge(own);
    return tools;
  }

  const ScriptPhase& phase_;
  Context& context_;
  const Unprepared& package_;
  const Release release_;
  const int depth_;
  Report& report_;
  ScriptFacts known_;
};

void PrepareAll(const ScriptPhase& phase, Installation& installation, Report& report, int depth) {
  for (const Unprepared& package : FindUnprepared(phase.admitted, phase.tree, installation)) {
    if (IsSkipped(phase.context, installation, package.path)) continue;
    const Status prepared = Preparation(phase, package, depth, report).Run(installation);
    if (prepared) continue;
    const Error& error = prepared.error();
    const Release& release = package.archive->release();
    report.Add(
        release,
        {phase.context.admission.Raise(
            release, "", error.code() == Code::kIntegrity ? Rule::kIntegrity : Rule::kCouldNotCheck,
            "it could not be prepared: " + error.message(),
            "pin a commit that its own package manager installs")});
  }
}

}  // namespace

void PrepareRepositories(const ScriptPhase& phase, Installation& installation, Report& report) {
  PrepareAll(phase, installation, report, 0);
}

std::vector<std::string> UnpreparedRepositories(const Context& context, const AdmittedSet& admitted,
                                                const LockTree& tree, Installation& installation,
                                                bool skips_all) {
  std::vector<std::string> releases;
  for (const Unprepared& package : FindUnprepared(admitted, tree, installation)) {
    if (skips_all || IsSkipped(context, installation, package.path))
      releases.push_back(package.archive->release().ToString());
  }
  return releases;
}

}  // namespace tidegate::npm
