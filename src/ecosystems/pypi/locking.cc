#include "ecosystems/pypi/locking.h"

#include <algorithm>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/needs.h"
#include "ecosystems/pypi/own_builds.h"
#include "ecosystems/pypi/project_check.h"
#include "ecosystems/pypi/python_version.h"
#include "ecosystems/pypi/source_check.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/pylock_writer.h"
#include "resolver/pypi/requirement_edit.h"

namespace tidegate::pypi {
namespace {

/// Every wheel that the target could take, so that the file also serves a host with an older glibc,
/// and any other file of the release that was pinned before.
Result<std::vector<PylockFile>> FilesToPin(const Work& work, const Package& package,
                                           const std::set<Hash>& pinned) {
  const IndexedRelease& indexed = package.indexed;
  // Nothing is written while the report blocks, and then nothing may be fetched.
  Hash sha256 = indexed.pins.back().integrity.hashes().front();
  if (!Blocks(work.report.verdict()))
    sha256 = TRY(Sha256Of(work.context, package.admitted.value(), indexed));
  const Url index = TRY(work.context.RegistryUrlOf(indexed.release().package));
  std::vector<PylockFile> files = {
      {indexed.file->filename, indexed.file->url.ForLockfile(index), std::move(sha256)}};
  for (const IndexFile* file : work.catalog.files().Installable(*indexed.listed)) {
    // A file that was added since must be judged by its own date before it is pinned.
    const bool is_as_old =
        file->uploaded.value_or(0) < indexed.file->uploaded.value_or(0) + kSecondsPerHour;
    const bool is_alternative =
        IsWheel(*indexed.file) && IsWheel(*file) && !file->yanked && is_as_old;
    if (file == indexed.file || !is_alternative || !file->sha256) continue;
    files.push_back({file->filename, file->url.ForLockfile(index), file->sha256->hashes().front()});
  }
  for (const IndexFile& file : indexed.listed->files()) {
    if (file.sha256 && pinned.contains(file.sha256->hashes().front()))
      files.push_back({file.filename, file.url.ForLockfile(index), file.sha256->hashes().front()});
  }
  return files;
}

std::set<PackageId> NeededFor(const Work& work, const PackageSet& set, Roots roots,
                              const RequirementSet& part) {
  roots.requirements = part.requirements;
  std::set<PackageId> needed;
  for (const Demand& demand : FollowRequirements(set, roots, work.target))
    needed.insert(demand.requirement.package);
  return needed;
}

std::map<PackageId, PylockPackage> PackagesToPin(const Work& work, const PythonProject& project,
                                                 const PackageSet& set) {
  std::set<Hash> pinned;
  for (const LockedPackage& locked : project.locked.value_or(std::vector<LockedPackage>()))
    pinned.insert(locked.hashes.begin(), locked.hashes.end());
  std::map<PackageId, PylockPackage> packages;
  for (const auto& [id, package] : set) {
    // The gate holds it back, so no lockfile will be written.
    if (package.indexed.pins.empty()) continue;
    const Release& release = package.indexed.release();
    if (const std::optional<PinnedSource>& source = package.indexed.candidate.source) {
      packages.emplace(id, PylockPackage{.release = release, .source = source});
    } else if (Result<std::vector<PylockFile>> files = FilesToPin(work, package, pinned)) {
      packages.emplace(id, PylockPackage{release, *std::move(files)});
    } else {
      work.report.Add(release, {work.context.admission.Explain(files.error())});
    }
  }
  return packages;
}

Pylock PylockOf(const Work& work, const PythonProject& project, const PackageSet& set) {
  Pylock lock{.target = work.target};
  std::map<PackageId, PylockPackage> packages = PackagesToPin(work, project, set);
  const auto lacks_token = [](const auto& entry) {
    return !entry.second.source && Contains(entry.second.files.front().url, "/.../");
  };
  if (std::ranges::any_of(packages, lacks_token)) {
    work.report.Note(
        "The index's URL may have a token in its path, so pylock.toml has \"...\" in its place. "
        "tidegate builds from that file as it is; pip and uv need the token put back.");
  }

  const Roots roots = RootsOf(project);
  std::set<PackageId> always;
  for (const RequirementSet& part : project.needs) {
    std::set<PackageId> needed = NeededFor(work, set, roots, part);
    if (part.kind == RequirementSet::Kind::kBase) {
      always.merge(needed);
      continue;
    }
    const bool is_extra = part.kind == RequirementSet::Kind::kExtra;
    (is_extra ? lock.extras : lock.groups).push_back(part.name);
    if (part.is_default) lock.default_groups.push_back(part.name);
    for (auto& [id, package] : packages) {
      if (needed.contains(id)) (is_extra ? package.extras : package.groups).push_back(part.name);
    }
  }
  for (auto& [id, package] : packages) {
    if (always.contains(id)) package.extras = package.groups = {};
    lock.packages.push_back(std::move(package));
  }
  return lock;
}

constexpr const char* kPylock = "pylock.toml";

/// Which earlier pins a new lockfile drops.
struct Renewal {
  std::vector<std::string> names;
  bool all = false;
};

Pylock ResolvePylock(Work& work, const PythonProject& project, const Renewal& renewal) {
  Report ignored;
  Pins pins = ValidPins(work.context.admission,
                        renewal.all ? std::vector<LockedPackage>()
                                    : project.locked.value_or(std::vector<LockedPackage>()),
                        ignored);
  std::set<PackageId> renewed;
  for (const std::string& name : renewal.names) {
    if (const auto package = PackageId::Parse(kEcosystem, name)) renewed.insert(*package);
  }
  std::erase_if(pins, [&](const auto& pin) { return renewed.contains(pin.first); });
  work.catalog.Refresh(std::move(renewed), renewal.all);
  return PylockOf(work, project, ResolveSet(work, RootsOf(project), project.constraints, pins));
}

/// What to save in a manifest for a requirement that was asked for: with a lower bound on the
/// version that `pylock` pins, as uv does, unless it already says which versions it wants.
std::string RequirementToSave(Requirement requirement, const Pylock& pylock) {
  for (const PylockPackage& pin : pylock.packages) {
    if (pin.release.package != requirement.package || !requirement.specifier.ToString().empty())
      continue;
    requirement.specifier =
        *SpecifierSet::Parse(">=" + Version::Parse(pin.release.version)->Public().ToString());
  }
  return requirement.ToString();
}

ProjectLocation WithoutPylock(ProjectLocation location) {
  location.files.read = [read = location.files.read](
                            std::string_view path,
                            std::uint64_t max_bytes) -> Result<std::optional<std::string>> {
    if (path == kPylock) return std::nullopt;
    return read(path, max_bytes);
  };
  return location;
}

bool IsLockedForAnotherPython(const ProjectWork& plan, const ProjectLocation& location,
                              const Selection& selection) {
  const auto project = LoadProject(location, selection, plan.runtime.target);
  return project && *project && (*project)->lockfile == kPylock && (*project)->python_mismatch;
}

bool IsPinnedByAnotherTool(const PythonProject& project) {
  return !project.lockfile.empty() && project.lockfile != kPylock;
}

/// Drops the pinned sources that only the former lockfile has. The manifest's come first.
void ForgetStaleSources(PythonProject& project) {
  std::set<std::string> asked;
  for (const RequirementSet& set : project.needs) {
    for (const Requirement& requirement : set.foreign) asked.insert(requirement.package.name());
  }
  std::erase_if(project.foreign, [&](const ForeignDependency& foreign) {
    return asked.erase(foreign.name) == 0 && foreign.source;
  });
}

Result<Pylock> PlanPylock(ProjectWork& plan, const ProjectFiles& files, PythonProject project,
                          const Renewal& renewal, ProjectEdits& edits) {
  if (IsPinnedByAnotherTool(project)) return PinnedElsewhere(project.lockfile);
  if (project.manifest.empty()) {
    return Error(Code::kBadInput, "{} has no manifest beside it", project.lockfile)
        .Hint("list what the project needs in pyproject.toml or requirements.txt");
  }
  ForgetStaleSources(project);
  CheckSources(plan.context, project, plan.report);
  const std::optional<std::string> text =
      TRY(formats::ReadText(files, kPylock, limits::kProjectFileBytes));
  std::optional<FormerPylock> former;
  if (text && project.locked) {
    former = TRY(FormerPylock::Parse(*text, plan.runtime.target).While(kPylock));
    std::erase_if(*project.locked, [&](const auto& pin) { return former->IsOnlyForOthers(pin); });
  }
  Work work(plan, plan.runtime.target);
  work.limits = project.limits;
  OpenSources(work, project);
  Pylock lock = ResolvePylock(work, project, renewal);
  if (Blocks(plan.report.verdict())) return lock;

  auto [updated, diverging] =
      former ? TRY(former->UpdatedTo(lock)) : FormerPylock::Update{WritePylock(lock)};
  if (text && PinsTheSame(*text, updated)) return lock;
  edits.SetLockfile(kPylock, std::move(updated));
  if (!diverging.empty()) {
    plan.report.Note(fmt::format(
        "pylock.toml also serves other platforms, which keep the pins that they had: what changed "
        "for {} holds only for the image's. The tool that wrote the file can update the rest.",
        FirstFew(diverging)));
  }
  return lock;
}

/// Those of `requirements` whose markers in `project` exclude the target. Resolving passes them by.
std::set<PackageId> JudgeForOtherPlatforms(ProjectWork& plan,
                                           const std::vector<Requirement>& requirements,
                                           const PythonProject& project) {
  const MarkerEnvironment environment = MarkerEnvironment::Of(plan.runtime.target);
  const Roots roots = RootsOf(project);
  std::set<PackageId> packages;
  for (const Requirement& added : requirements) {
    const auto applies = [&](const Requirement& root) {
      return root.package == added.package && root.marker.Holds(environment);
    };
    if (roots.first_party.contains(added.package) ||
        std::ranges::any_of(roots.requirements, applies))
      continue;
    packages.insert(added.package);
    const Release release = PinnedBy(added);
    plan.report.Add(release, plan.context.admission.Admit({release}).findings);
    plan.report.Note(fmt::format("The marker of {} excludes the image, so it was not pinned.",
                                 added.package.name()));
  }
  return packages;
}

/// False if the report says why they are not known.
Result<bool> LearnComputedNeeds(ProjectWork& plan, const ProjectLocation& location,
                                const Selection& selection, PythonProject& project) {
  if (std::ranges::none_of(project.builds, &OwnBuild::computes_needs)) return true;
  plan.toolchain().RequirePython();
  Work work(plan, plan.runtime.target);
  work.limits = project.limits;
  return OwnBuilds(work, location, selection, true).LearnNeeds(project);
}

}  // namespace

Result<bool> PlanLock(ProjectWork& plan, const ProjectLocation& location,
                      const LockRequest& request, bool is_alone, ProjectEdits& edits) {
  Selection selection = request.selection;
  selection.everything = selection.groups.empty() && selection.extras.empty();

  Result<std::optional<PythonProject>> loaded = LoadForItsPython(plan, location, selection);
  // One that was written for another Python is what --update is there to replace.
  if (!loaded && request.update_all && IsLockedForAnotherPython(plan, location, selection))
    loaded = LoadForItsPython(plan, WithoutPylock(location), selection);
  std::optional<PythonProject> python = TRY(std::move(loaded));
  if (!python) return false;
  if (!IsPinnedByAnotherTool(*python) &&
      !TRY(LearnComputedNeeds(plan, location, selection, *python)))
    return true;
  std::ranges::copy(python->ignored, std::back_inserter(plan.settings.ignored));
  if (!is_alone && IsPinnedByAnotherTool(*python)) {
    plan.report.Note(python->lockfile + " was left as it is: tidegate does not write it.");
    return true;
  }
  if (const auto usual = PythonProject::Load(location.files, "", selection, plan.runtime.target);
      !location.file.empty() && (!usual || usual->manifest != python->manifest)) {
    return Error(Code::kBadInput,
                 "pylock.toml pins the folder's pyproject.toml or requirements.txt, not {}",
                 location.file)
        .Hint("include it there with -r, or move it to a folder of its own as requirements.txt");
  }
  TRY(PlanPylock(plan, location.files, *python, {request.update, request.update_all}, edits));
  return true;
}

Status PlanAddition(ProjectWork& plan, const ProjectFiles& files,
                    const std::vector<Requirement>& requirements, const Section& section,
                    ProjectEdits& edits) {
  const Selection all{.everything = true};
  const std::optional<PythonProject> before = TRY(LoadProject({files}, all, plan.runtime.target));
  if (before && IsPinnedByAnotherTool(*before)) return PinnedElsewhere(before->lockfile);
  const std::string name =
      before && !before->manifest.empty() ? before->manifest : "pyproject.toml";
  if (name.starts_with("setup.")) {
    return Error(Code::kBadInput, "tidegate does not edit {}", name)
        .Hint("add the requirement there by hand, then run `tidegate lock`");
  }
  const std::string former = TRY(files.read(name, limits::kManifestBytes)).value_or("");
  // An entry that does not apply to the target gets no pin here, so it keeps its versions.
  std::set<PackageId> for_others;
  const auto edited = [&](const Pylock& lock) -> Result<std::string> {
    std::string text = former;
    for (const Requirement& requirement : requirements) {
      const bool keeps = for_others.contains(requirement.package);
      text = TRY(WithRequirement(
          name, text, keeps ? requirement.ToString() : RequirementToSave(requirement, lock),
          section, keeps ? OldVersions::kKeep : OldVersions::kDrop));
    }
    return text;
  };

  const ProjectFiles trial = files.With(name, TRY(edited({})));
  Renewal renewal;
  for (const Requirement& requirement : requirements)
    renewal.names.push_back(requirement.package.name());
  std::optional<PythonProject> loaded = TRY(LoadForItsPython(plan, {trial}, all));
  if (!loaded) return ProjectLocation{files}.NothingThere();
  if (!TRY(LearnComputedNeeds(plan, {trial}, all, *loaded))) return Ok{};
  const PythonProject& after = *loaded;
  for_others = JudgeForOtherPlatforms(plan, requirements, after);
  std::string text = TRY(edited(TRY(PlanPylock(plan, trial, after, renewal, edits))));
  if (text != former) edits.SetManifest(name, std::move(text));
  return Ok{};
}

}  // namespace tidegate::pypi
