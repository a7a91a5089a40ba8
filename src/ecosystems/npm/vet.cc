#include "ecosystems/npm/vet.h"

#include <algorithm>

#include "core/tree_path.h"
#include "ecosystems/npm/part.h"
#include "ecosystems/npm/resolution.h"
#include "ecosystems/npm/tree_check.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

/// All that can be known of a project with no lockfile and no network.
Status VetDirectDependencies(Context& context, const ProjectFiles& files, Report& report) {
  const std::vector<ProjectFolder> folders = TRY(LoadWorkspace(files).As(Code::kBadInput));
  for (const ProjectFolder& folder : folders) {
    for (const auto& [name, dependency] : folder.manifest.dependencies) {
      const Result<Spec> asked = Spec::Parse(dependency.spec);
      const bool is_own = (asked && asked->kind == Spec::Kind::kFolder &&
                           ResolvePath(folder.path, asked->selector)) ||
                          std::ranges::count(folders.begin() + 1, folders.end(), name,
                                             [](auto& each) { return each.manifest.name; }) > 0;
      if (is_own) continue;
      if (const auto spec = PackageSpec::Read({name, dependency.spec}, context.admission, report)) {
        report.Add(spec->Pinned(), context.admission.Admit({spec->Pinned()}).findings);
      }
    }
  }
  report.Note("The project has no lockfile, so only its direct dependencies were judged.");
  return Ok{};
}

/// Whether an install would fetch something for this edge that the lockfile does not list.
bool IsUnpinned(const Project& project, const Edge& edge, const Spec& asked) {
  const LockTree& tree = project.tree;
  const bool installs_peers = !project.settings.legacy_peer_deps &&
                              tree.format != LockFormat::kYarnClassic &&
                              tree.format != LockFormat::kYarnBerry;
  if (edge.dependency->kind == Dependency::Kind::kOptionalPeer ||
      (edge.dependency->IsPeer() && !installs_peers)) {
    return false;
  }
  if (edge.to.empty()) return asked.kind != Spec::Kind::kFolder;
  const LockEntry& locked = tree.entries.find(edge.to)->second;
  return asked.kind == Spec::Kind::kVersion && locked.kind == LockEntry::Kind::kRegistry &&
         locked.manifest.version != asked.selector &&
         !OverrideAdmits(tree, edge.name, locked.manifest.version);
}

/// What was written into a package.json by hand is not in the lockfile yet.
void VetUnpinned(Context& context, const Project& project, Report& report) {
  const LockTree& tree = project.tree;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kProject) continue;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      // Such as "catalog:", which leaves only the name to judge.
      const std::string text = Spec::Parse(edge.dependency->spec) ? edge.dependency->spec : "*";
      if (!IsUnpinned(project, edge, *Spec::Parse(text))) continue;
      const auto spec =
          PackageSpec::Read({std::string(edge.name), text}, context.admission, report);
      if (!spec) continue;
      const std::vector<Finding> findings = context.admission.Admit({spec->Pinned()}).findings;
      if (!findings.empty()) report.Add(spec->Pinned(), findings);
    }
  }
}

/// The image's platform, or else one that the package runs on.
Target TargetFor(const Manifest& manifest) {
  Target target;
  const auto fit = [](const std::vector<std::string>& listed, std::string& value) {
    if (listed.empty() || std::ranges::count(listed, value) > 0) return;
    if (!listed.front().starts_with('!')) value = listed.front();
    if (std::ranges::count(listed, "!" + value) > 0) value = "other";
  };
  fit(manifest.os, target.os);
  fit(manifest.cpu, target.cpu);
  fit(manifest.libc, target.libc);
  return target;
}

/// Returns false, and reports nothing, if they make no one tree.
bool VetTogether(ProjectWork& work, const std::vector<PackageSpec>& specs, Report& found,
                 std::optional<Error>& failure) {
  auto [files, options] = MakeUpProject(specs);
  options.target = work.runtime.target;
  Result<std::optional<ResolvedProject>> resolved =
      ResolveProject(work.context, files, options, found);
  if (!resolved) failure = resolved.error();
  if (!resolved || !*resolved) return false;
  LockTree& tree = (*resolved)->project.tree;
  std::vector<const Manifest*> asked;
  for (const Edge& edge : tree.EdgesFrom("")) {
    if (const LockEntry* entry = tree.Follow(edge.to)) asked.push_back(&entry->manifest);
  }
  const Target target = asked.size() == 1 ? TargetFor(*asked.front()) : options.target;
  if (specs.size() > 1 &&
      !std::ranges::all_of(asked, [&](auto* each) { return each->FitsPlatform(target); }))
    return false;
  CheckTree(work.context, tree, target, {}, found);
  AddDependencyPaths(tree, found, Rows::kAll);
  work.report.Merge(found);
  return true;
}

/// Whoever asks about a package wants an answer about it, even if it makes no tree.
void VetAlone(ProjectWork& work, const PackageSpec& spec) {
  Report found;
  std::optional<Error> failure;
  if (VetTogether(work, {spec}, found, failure)) return;
  if (failure) found.Fail(*failure);
  Context& context = work.context;
  const Judged<ClearedName> name = context.admission.Clear(spec.Pinned());
  if (name && found.VerdictOf(spec.Pinned()) < Verdict::kError) {
    const Result<KnownRelease> chosen =
        ChooseRelease(context, *name, spec.versions, {}, Freshness::kRecent);
    if (chosen)
      found.Add(chosen->candidate.release, context.admission.Admit(chosen->candidate).findings);
  }
  work.report.Merge(found);
}

}  // namespace

Status VetSpecs(ProjectWork& work, const std::vector<PackageSpec>& specs) {
  Report found;
  std::optional<Error> failure;
  if (specs.size() > 1 && CheckNoneIsRepeated(specs) && VetTogether(work, specs, found, failure))
    return Ok{};
  for (const PackageSpec& spec : specs) VetAlone(work, spec);
  return Ok{};
}

Status VetNames(Context& context, const ProjectLocation& location, Report& report) {
  const ProjectFiles& files = location.files;
  Result<Project> project = Project::Load(files, LockfileNamed(location));
  if (project.FailedWith(Code::kNotFound)) return VetDirectDependencies(context, files, report);
  const Project locked = TRY(std::move(project).As(Code::kBadInput));
  CheckNamesInTree(context, locked.tree, report);
  VetUnpinned(context, locked, report);
  AddDependencyPaths(locked.tree, report);
  return Ok{};
}

}  // namespace tidegate::npm
