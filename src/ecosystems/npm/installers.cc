// npm's tree comes from the resolver, which builds the same one.

#include "ecosystems/npm/installers.h"

#include <algorithm>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/tree_path.h"
#include "ecosystems/npm/registry.h"
#include "ecosystems/npm/resolution.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/manifest_edit.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

std::string EditedManifest(std::string text, const Manifest& manifest, const InstallerRun& run) {
  const auto take_out = [&](const std::string& name) {
    for (const char* section :
         {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}) {
      text = WithoutDependency(std::move(text), section, name);
    }
  };
  std::ranges::for_each(run.installer.remove, take_out);
  for (const PackageSpec& spec : run.added) {
    const std::string wanted = spec.WithSelector(spec.versions.selector);
    // A bare name stays within the range that is listed already.
    if (wanted == "*" && manifest.dependencies.contains(spec.folder_name)) continue;
    take_out(spec.folder_name);
    text = WithDependency(std::move(text), "dependencies", spec.folder_name, wanted);
  }
  return text;
}

/// npm works out anew what is needed once a manifest no longer lists all that the lockfile says.
Result<bool> IsAsLocked(const InstallerRun& run) {
  const LockTree& tree = run.locked->tree;
  if (!tree.disagreements.empty() || !FindUnmetDependencies(tree, {""}).empty()) return false;
  const std::optional<std::string> text =
      TRY(run.files.read(run.locked->lockfile.filename().string(), limits::kProjectFileBytes));
  const JsonDocument lock = TRY(JsonDocument::Parse(text.value_or("{}")));
  return std::ranges::all_of(tree.entries, [&](const auto& each) {
    const LockEntry& entry = each.second;
    return entry.kind != LockEntry::Kind::kProject ||
           std::ranges::all_of(
               Manifest::FromJson(lock["packages"][each.first], ManifestOwner::kProject)
                   .dependencies,
               [&](const auto& line) { return entry.manifest.dependencies.contains(line.first); });
  });
}

Status CheckNpmTree(InstallerRun& run) {
  const PackageManager& installer = run.installer;
  ResolveOptions options{.update_all = installer.updates_all || !run.locked,
                         .update = installer.update,
                         .legacy_peer_deps = installer.ignores_peers,
                         .target = run.target,
                         .installer = installer};
  for (const PackageSpec& spec : run.added) options.update.push_back(spec.folder_name);
  const bool keeps_pins = !options.update_all && options.update.empty() && installer.remove.empty();
  if (keeps_pins && TRY(IsAsLocked(run))) {
    run.CheckWhole(*run.locked, run.report);
    return Ok{};
  }

  ProjectFiles files = run.files;
  for (const ProjectFolder& folder : TRY(LoadWorkspace(run.files).As(Code::kBadInput))) {
    if (!run.EditsMember(folder.path)) continue;
    const std::string path = JoinPath(folder.path, "package.json");
    std::string text = TRY(files.read(path, limits::kManifestBytes)).value_or("{}");
    files = files.With(path, EditedManifest(std::move(text), folder.manifest, run));
  }

  std::optional<ResolvedProject> resolved =
      TRY(ResolveProject(run.context, files, options, run.report));
  if (!resolved) return Ok{};
  run.CheckWhole(resolved->project, run.report);
  if (options.update_all) return Ok{};
  // npm keeps some things of a lockfile that the resolver does not write back.
  std::set<Subject> dropped = ReleasesIn(run.locked->tree);
  for (const Subject& kept : ReleasesIn(resolved->project.tree)) dropped.erase(kept);
  Report former;
  run.CheckWhole(*run.locked, former);
  Report refused;
  for (const auto& [subject, row] : former.rows()) {
    for (const Finding& finding : row.findings) {
      // What vouches for a name is known only from the new tree.
      if (!IsAboutName(finding.rule) || finding.verdict == Verdict::kDeny)
        refused.Add(subject, {finding});
    }
  }
  run.Take(refused, dropped);
  return Ok{};
}

}  // namespace

std::set<Subject> ReleasesIn(const LockTree& tree) {
  std::set<Subject> releases;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kRegistry)
      releases.emplace(kEcosystem, entry.manifest.name, entry.manifest.version);
  }
  return releases;
}

Status CheckInstaller(ProjectWork& work, const tidegate::PackageSource& source,
                      const std::vector<std::string>& specs, const PackageManager& installer) {
  Report& report = work.report;
  InstallerRun run{
      .context = work.context,
      .installer = installer,
      .target = {.node_version = installer.runtime_version, .node_installer_version = ""},
      .files = ProjectFiles::None().With("package.json", "{}"),
      .added = PackageSpec::ReadAll(specs, work.context.admission, report),
      .report = report};
  if (!source.project.empty()) {
    const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
    run.files = location.files;

    if (!location.file.empty() && location.file != "package.json")
      run.locked = TRY(Project::Load(run.files, location.file).As(Code::kBadInput));
  }
  if (run.locked && installer.is_frozen) {
    run.CheckWhole(*run.locked, report);
    return Ok{};
  }
  if (installer.name == "npm" && !installer.has_other_layout &&
      (!run.locked || IsNpmFormat(run.locked->tree.format))) {
    TRY(CheckNpmTree(run));
    if (report.error()) ReportNames(work.context.admission, run.added, report);
    return Ok{};
  }
  return CheckRanges(run);
}

}  // namespace tidegate::npm
