#include "workflow/vet.h"

#include <algorithm>

#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/tree_path.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/workspace.h"
#include "workflow/npm/tool_check.h"
#include "workflow/pypi/admission.h"
#include "workflow/pypi/project_check.h"
#include "workflow/pypi/tool_check.h"
#include "workflow/pypi/unselected.h"
#include "workflow/record.h"
#include "workflow/spec_walk.h"
#include "workflow/withdrawals.h"

namespace tidegate {
namespace {

Status VetSpecs(Context& context, const VetRequest& request, Report& report) {
  const SpecsByEcosystem specs = TRY(ParseSpecs(request.source.specs, context.gate, report));
  if (request.names_only) {
    const auto judge = [&](const Release& release) {
      report.Add(release, context.gate.Judge({release}));
    };
    for (const PackageSpec& spec : specs.npm) judge(spec.Pinned());
    for (const pypi::Requirement& requirement : specs.pypi) judge(pypi::PinnedBy(requirement));
    return Ok{};
  }
  VetWithDependencies(context, specs.npm, report);
  if (specs.pypi.empty()) return Ok{};
  Toolchain toolchain(context, {.needs_python = true}, report);
  pypi::Work work(context, toolchain, Target(), report);
  work.may_build = request.may_build;
  pypi::CheckEach(work, specs.pypi);
  return Ok{};
}

/// All that can be known of a project with no lockfile and no network.
Status VetDirectDependencies(Context& context, const ProjectFiles& files, Report& report) {
  const std::vector<npm::ProjectFolder> folders =
      TRY(npm::LoadWorkspace(files).As(Code::kBadInput));
  for (const npm::ProjectFolder& folder : folders) {
    for (const auto& [name, dependency] : folder.manifest.dependencies) {
      const Result<npm::Spec> asked = npm::Spec::Parse(dependency.spec);
      const bool is_own = (asked && asked->kind == npm::Spec::Kind::kFolder &&
                           ResolvePath(folder.path, asked->selector)) ||
                          std::ranges::count(folders.begin() + 1, folders.end(), name,
                                             [](auto& each) { return each.manifest.name; }) > 0;
      if (is_own) continue;
      if (const auto spec = PackageSpec::FromNpm({name, dependency.spec}, context.gate, report)) {
        report.Add(spec->Pinned(), context.gate.Judge({.release = spec->Pinned()}));
      }
    }
  }
  report.Note("The project has no lockfile, so only its direct dependencies were judged.");
  return Ok{};
}

/// Whether an install would fetch something for this edge that the lockfile does not list.
bool IsUnpinned(const npm::Project& project, const npm::Edge& edge, const npm::Spec& asked) {
  const npm::LockTree& tree = project.tree;
  const bool installs_peers = !project.settings.legacy_peer_deps &&
                              tree.format != npm::LockFormat::kYarnClassic &&
                              tree.format != npm::LockFormat::kYarnBerry;
  if (edge.dependency->kind == npm::Dependency::Kind::kOptionalPeer ||
      (edge.dependency->IsPeer() && !installs_peers)) {
    return false;
  }
  if (edge.to.empty()) return asked.kind != npm::Spec::Kind::kFolder;
  const npm::LockEntry& locked = tree.entries.find(edge.to)->second;
  return asked.kind == npm::Spec::Kind::kVersion &&
         locked.kind == npm::LockEntry::Kind::kRegistry &&
         locked.manifest.version != asked.selector &&
         !npm::OverrideAdmits(tree, edge.name, locked.manifest.version);
}

/// What was written into a package.json by hand is not in the lockfile yet.
void VetUnpinned(Context& context, const npm::Project& project, Report& report) {
  const npm::LockTree& tree = project.tree;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind != npm::LockEntry::Kind::kProject) continue;
    for (const npm::Edge& edge : tree.EdgesFrom(path)) {
      // Such as "catalog:", which leaves only the name to judge.
      const std::string text =
          npm::Spec::Parse(edge.dependency->spec) ? edge.dependency->spec : "*";
      if (!IsUnpinned(project, edge, *npm::Spec::Parse(text))) continue;
      const auto spec = PackageSpec::FromNpm({std::string(edge.name), text}, context.gate, report);
      if (!spec) continue;
      const std::vector<Finding> findings = context.gate.Judge({.release = spec->Pinned()});
      if (!findings.empty()) report.Add(spec->Pinned(), findings);
    }
  }
}

Status VetNpmNames(Context& context, const ProjectLocation& location, Report& report) {
  const ProjectFiles& files = location.files;
  Result<npm::Project> project =
      npm::Project::Load(files, location.file == "package.json" ? "" : location.file);
  if (project.FailedWith(Code::kNotFound)) return VetDirectDependencies(context, files, report);
  const npm::Project locked = TRY(std::move(project).As(Code::kBadInput));
  npm::CheckNamesInTree(context, locked.tree, report);
  VetUnpinned(context, locked, report);
  npm::AddDependencyPaths(locked.tree, report);
  return Ok{};
}

Status VetProjectNames(Context& context, const PackageSource& source, Report& report) {
  const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  const std::optional<pypi::PythonProject> python = TRY(location.LoadPython({.everything = true}));
  if (!python && !location.HasNpm()) return location.NothingThere();
  TRY(ApplySettings(context, location.files, python));
  if (location.HasNpm()) TRY(VetNpmNames(context, location, report));
  if (!python) return Ok{};
  pypi::CheckNames(context.gate, *python, report);
  return pypi::CheckSources(context, *python, report);
}

/// So that the checks which follow find what a registry has removed since it was last asked.
void RenewCachedListings(Context& context, const OpenedProject& project, Report& report) {
  std::set<Release> pinned;
  const auto add = [&](Ecosystem ecosystem, const std::string& name, const std::string& version) {
    const Result<PackageId> package = PackageId::Parse(ecosystem, name);
    // What was resolved just now has been asked for already.
    if (package && !context.npm_listings.Find(*package) && HasCachedListing(context, *package))
      pinned.insert({*package, version});
  };
  if (project.npm) {
    for (const auto& [path, entry] : project.npm->tree.entries) {
      if (entry.kind == npm::LockEntry::Kind::kRegistry)
        add(npm::kEcosystem, entry.manifest.name, entry.manifest.version);
    }
  }
  if (project.python && project.python->locked) {
    for (const pypi::LockedPackage& locked : *project.python->locked)
      add(pypi::kEcosystem, locked.name, locked.version);
  }
  FindWithdrawn(context, pinned, report);
}

Status VetSelected(Context& context, const VetRequest& request, Report& report) {
  OpenedProject project = TRY(OpenProject(context, request.source, report));
  RenewCachedListings(context, project, report);
  if (project.npm) {
    npm::CheckAllThatToolInstalls(context, *project.npm, project.runtime.target, request.omit,
                                  report);
  }
  if (project.python) {
    Toolchain toolchain(context, project.ToolchainRequest(), report);
    pypi::Work work(context, toolchain, project.runtime.target, report);
    work.may_build = request.may_build;
    TRY(pypi::CheckAllThatToolInstalls(work, *project.python, request.source));
  }
  return Ok{};
}

Status VetProject(Context& context, const VetRequest& request, Report& report) {
  const PackageSource& source = request.source;
  TRY(request.names_only ? VetProjectNames(context, source, report)
                         : VetSelected(context, request, report));
  pypi::CheckUnselected(context.gate, TRY(ProjectLocation::Of(source.project, source.is_confined)),
                        source.selection, report);
  return Ok{};
}

Result<std::string> ReadStandardInput() {
  std::string text;
  TRY(ReadToEnd(STDIN_FILENO, [&](std::string_view piece) -> Status {
    text += piece;
    if (text.size() <= limits::kProjectFileBytes) return Ok{};
    return Error(Code::kBadInput, "the input is larger than {}",
                 HumanSize(limits::kProjectFileBytes));
  }));
  return text;
}

}  // namespace

Report Vet(Context& context, const VetRequest& request) {
  Report report;
  const Status vetted = !request.source.specs.empty() ? VetSpecs(context, request, report)
                                                      : VetProject(context, request, report);
  if (!vetted) report.Fail(vetted.error());
  RecordVerdict(context, {.command = request.names_only ? "vet --names-only" : "vet"}, report);
  return report;
}

Result<std::vector<std::string>> ReadSpecList(const Path& file) {
  const bool is_stdin = file == "-" || file == "/dev/stdin";
  const std::string text =
      TRY((is_stdin ? ReadStandardInput() : ReadFile(file, limits::kProjectFileBytes))
              .As(Code::kBadInput));
  std::vector<std::string> specs;
  for (const auto& [number, line] : TRY(ReadListLines(text).While(file.string()))) {
    if (!PackageSpec::LooksLikeOne(line)) {
      return Error(Code::kBadInput, "{}: line {}: '{:.250}' names no ecosystem", file.string(),
                   number, line)
          .Hint("start each line with npm: or pypi:");
    }
    specs.emplace_back(line);
  }
  if (specs.empty()) {
    return Error(Code::kBadInput, "{} lists no package", file.string())
        .Hint("give one spec a line");
  }
  return specs;
}

}  // namespace tidegate
