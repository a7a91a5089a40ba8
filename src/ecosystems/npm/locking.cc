#include "ecosystems/npm/locking.h"

#include <array>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "ecosystems/npm/node_version.h"
#include "ecosystems/npm/registry.h"
#include "ecosystems/npm/tree_check.h"
#include "ecosystems/plugin.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/manifest_edit.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

/// In falling precedence.
constexpr std::array<std::string_view, 3> kSections = {"devDependencies", "optionalDependencies",
                                                       "dependencies"};

/// A caret on the chosen version, as npm saves it, unless that would allow more than was asked for.
std::string SelectorToSave(const Spec& asked, const std::string& chosen) {
  if (asked.kind == Spec::Kind::kVersion) return chosen;
  Version highest = *Version::Parse(chosen);
  highest.prerelease.clear();
  if (highest.major > 0) highest.minor = Version::kMaxNumber;
  if (highest.minor > 0) highest.patch = Version::kMaxNumber;
  const bool caret_fits =
      asked.kind == Spec::Kind::kTag || Range::Parse(asked.selector)->Includes(highest);
  return caret_fits ? "^" + chosen : asked.selector;
}

/// Nothing if the release is denied or cannot be checked. What only needs review is judged with the
/// rest of the tree, where another package may vouch for it.
std::optional<std::string> Choose(Context& context, const PackageSpec& spec, const Target& target,
                                  Report& report) {
  const Judged<ClearedName> name = context.admission.Clear(spec.Pinned());
  if (!name) {
    report.Add(spec.Pinned(), name.findings);
    return std::nullopt;
  }
  const Result<KnownRelease> chosen =
      ChooseRelease(context, *name, spec.versions, target, Freshness::kCurrent);
  if (!chosen) {
    ReportFailure(context.admission, spec.Pinned(), chosen.error(), name.findings, report);
    return std::nullopt;
  }
  report.Add(chosen->candidate.release, chosen->explanation);
  return spec.WithSelector(SelectorToSave(spec.versions, chosen->candidate.release.version));
}

std::string_view SectionHolding(JsonView manifest, std::string_view name) {
  for (const std::string_view section : kSections) {
    if (manifest[section][name]) return section;
  }
  return kSections.back();
}

Result<std::string> LockfileName(const ProjectFiles& files) {
  Result<std::string> name = FindLockfile(files);
  if (name.FailedWith(Code::kNotFound)) return "package-lock.json";
  if (!name || name->ends_with(".json")) return name;
  return PinnedElsewhere(*name);
}

}  // namespace

Status PlanPackageLock(ProjectWork& work, const ProjectFiles& files, ResolveOptions options,
                       ProjectEdits& edits) {
  Context& context = work.context;
  Report& report = work.report;
  const std::string name = TRY(LockfileName(files));
  TRY(LoadWorkspace(files).As(Code::kBadInput));
  TRY(ChooseNode(work, files));
  options.legacy_peer_deps = work.settings.legacy_peer_deps;
  options.target = work.runtime.target;
  std::optional<ResolvedProject> resolved = TRY(ResolveProject(context, files, options, report));
  if (!resolved) return Ok{};
  TRY(ChooseNode(work, files, resolved->project.tree));
  TRY(CheckNodeFits(work, files, resolved->project.tree));
  CheckTree(context, resolved->project.tree, options.target, work.omit, report);
  AddDependencyPaths(resolved->project.tree, report);

  const auto plain = [](std::string_view text) {
    return ReplaceAll(WithoutBom(text), "\r\n", "\n");
  };
  const std::optional<std::string> former = TRY(files.read(name, limits::kProjectFileBytes));
  if (!former || plain(*former) != plain(resolved->lockfile)) {
    edits.SetLockfile(name, std::move(resolved->lockfile));
  }
  return Ok{};
}

Status PlanAddition(ProjectWork& work, const ProjectFiles& files,
                    const std::vector<PackageSpec>& specs, const std::string& section,
                    ProjectEdits& edits) {
  TRY(LockfileName(files));
  const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""));
  const std::optional<std::string> former = TRY(files.read("package.json", limits::kManifestBytes));
  std::string manifest = former.value_or("{}\n");
  ResolveOptions options;
  TRY(CheckNoneIsRepeated(specs));
  TRY(ChooseNode(work, files));
  for (const PackageSpec& spec : specs) {
    const std::optional<std::string> saved =
        Choose(work.context, spec, work.runtime.target, work.report);
    if (!saved) continue;
    const std::string& name = spec.folder_name;
    const std::string_view home =
        section.empty() ? SectionHolding(root ? root->json.root() : JsonView(), name) : section;
    for (const std::string_view other : kSections) {
      if (other != home) manifest = WithoutDependency(manifest, other, name);
    }
    manifest = WithDependency(manifest, home, name, *saved);
    options.update.push_back(name);
  }
  if (Blocks(work.report.verdict())) return Ok{};
  if (former != manifest) edits.SetManifest("package.json", manifest);
  return PlanPackageLock(work, files.With("package.json", manifest), options, edits);
}

}  // namespace tidegate::npm
