#include "workflow/lock.h"

#include <algorithm>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "gate/first_few.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/workspace.h"
#include "resolver/project_edits.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/pylock_writer.h"
#include "workflow/npm/addition.h"
#include "workflow/npm/tree_check.h"
#include "workflow/npm/version_advice.h"
#include "workflow/pypi/admission.h"
#include "workflow/pypi/locking.h"
#include "workflow/pypi/project_check.h"
#include "workflow/pypi/version_advice.h"
#include "workflow/record.h"

namespace tidegate {
namespace {

constexpr const char* kPylock = "pylock.toml";

/// A second lockfile would leave every later build asking which one is meant.
Error PinnedElsewhere(std::string_view lockfile) {
  return Error(Code::kBadInput, "the project is pinned by {}, which tidegate does not write",
               lockfile)
      .Hint("change it with its own tool, with scripts off, then run `tidegate vet`");
}

Result<std::string> LockfileName(const ProjectFiles& files) {
  Result<std::string> name = npm::FindLockfile(files);
  if (name.FailedWith(Code::kNotFound)) return "package-lock.json";
  if (!name || name->ends_with(".json")) return name;
  return PinnedElsewhere(*name);
}

/// What one command means to write.
struct Plan {
  Context& context;
  ProjectSettings settings;
  ProjectRuntime runtime;
  ProjectEdits edits;
  Omit omit;
  /// Has the pins of a base image, and of the tools of any source build that resolving needed.
  std::optional<Toolchain> toolchain;
  Report& report;
};

void PrepareToolchain(Plan& plan, const ProjectFiles& files) {
  plan.toolchain.emplace(plan.context,
                         Toolchain::Request{files.folder, plan.settings, true, plan.runtime},
                         plan.report);
}

/// Resolves and judges the npm side of `files`, and plans its lockfile if that changes.
Status PlanPackageLock(Plan& plan, const ProjectFiles& files, npm::ResolveOptions options) {
  Context& context = plan.context;
  Report& report = plan.report;
  const std::string name = TRY(LockfileName(files));
  TRY(npm::LoadWorkspace(files).As(Code::kBadInput));
  TRY(npm::CheckNodeFits(files, plan.runtime, report));
  options.target = plan.runtime.target;
  std::optional<ResolvedProject> resolved =
      TRY(ResolveProject(context, files, plan.settings, options, report));
  if (!resolved) return Ok{};
  npm::CheckTree(context, resolved->project.tree, options.target, plan.omit, report);
  npm::AddDependencyPaths(resolved->project.tree, report);

  const auto plain = [](std::string_view text) {
    return ReplaceAll(WithoutBom(text), "\r\n", "\n");
  };
  const std::optional<std::string> former = TRY(files.read(name, limits::kProjectFileBytes));
  if (!former || plain(*former) != plain(resolved->lockfile)) {
    plan.edits.SetLockfile(name, std::move(resolved->lockfile));
  }
  return Ok{};
}

bool IsPinnedByAnotherTool(const pypi::PythonProject& project) {
  return !project.lockfile.empty() && project.lockfile != kPylock;
}

Result<pypi::Pylock> PlanPylock(Plan& plan, const ProjectFiles& files, pypi::PythonProject project,
                                const pypi::Renewal& renewal) {
  if (IsPinnedByAnotherTool(project)) return PinnedElsewhere(project.lockfile);
  if (project.manifest.empty()) {
    return Error(Code::kBadInput, "{} has no manifest beside it", project.lockfile)
        .Hint("list what the project needs in pyproject.toml or requirements.txt");
  }
  TRY(pypi::CheckPythonFits(files, "", project, plan.runtime));
  TRY(pypi::CheckSources(plan.context, project, plan.report));
  const std::optional<std::string> text =
      TRY(pypi::formats::ReadText(files, kPylock, limits::kProjectFileBytes));
  std::optional<pypi::FormerPylock> former;
  if (text && project.locked) {
    former = TRY(pypi::FormerPylock::Parse(*text, plan.runtime.target).While(kPylock));
    std::erase_if(*project.locked, [&](const auto& pin) { return former->IsOnlyForOthers(pin); });
  }
  pypi::Work work(plan.context, *plan.toolchain, plan.runtime.target, plan.report);
  pypi::Pylock lock = pypi::ResolvePylock(work, project, renewal);
  if (Blocks(plan.report.verdict())) return lock;

  auto [updated, diverging] =
      former ? TRY(former->UpdatedTo(lock)) : pypi::FormerPylock::Update{pypi::WritePylock(lock)};
  if (text && pypi::PinsTheSame(*text, updated)) return lock;
  plan.edits.SetLockfile(kPylock, std::move(updated));
  if (!diverging.empty()) {
    plan.report.Note(fmt::format(
        "pylock.toml also serves other platforms, which keep the pins that they had: what changed "
        "for {} holds only for the image's. The tool that wrote the file can update the rest.",
        FirstFew(diverging)));
  }
  return lock;
}

Status PlanLock(Plan& plan, const LockRequest& request) {
  ProjectLocation location = TRY(ProjectLocation::Of(request.project));
  location.files = plan.edits.Watch(location.files);
  Selection selection = request.selection;
  selection.everything = selection.groups.empty() && selection.extras.empty();
  plan.runtime = TRY(ProjectRuntime::Open(plan.context, location.files));
  const Target& target = plan.runtime.target;
  const std::optional<pypi::PythonProject> python = TRY(location.LoadPython(selection, target));
  if (!python && !location.HasNpm()) return location.NothingThere();
  plan.settings = TRY(ApplySettings(plan.context, location.files, python));
  PrepareToolchain(plan, location.files);
  if (location.HasNpm()) TRY(PlanPackageLock(plan, location.files, request.options));
  if (!python) return Ok{};
  if (location.HasNpm() && IsPinnedByAnotherTool(*python)) {
    plan.report.Note(python->lockfile + " was left as it is: tidegate does not write it.");
    return Ok{};
  }
  if (const auto usual = pypi::PythonProject::Load(location.files, "", selection, target);
      !location.file.empty() && (!usual || usual->manifest != python->manifest)) {
    return Error(Code::kBadInput,
                 "pylock.toml pins the folder's pyproject.toml or requirements.txt, not {}",
                 location.file)
        .Hint("include it there with -r, or move it to a folder of its own as requirements.txt");
  }
  TRY(PlanPylock(plan, location.files, *python,
                 {request.options.update, request.options.update_all}));
  return Ok{};
}

Status PlanNpmAddition(Plan& plan, const ProjectFiles& files, const std::vector<PackageSpec>& specs,
                       const std::string& section) {
  TRY(LockfileName(files));
  const std::optional<npm::Addition> addition =
      TRY(npm::PlanAddition(plan.context, files, specs, section, plan.report, plan.runtime.target));
  if (!addition) return Ok{};
  if (TRY(files.read("package.json", limits::kManifestBytes)) != addition->manifest) {
    plan.edits.SetManifest("package.json", addition->manifest);
  }
  return PlanPackageLock(plan, files.With("package.json", addition->manifest),
                         {.update = addition->names});
}

/// Those of `requirements` whose markers in `project` exclude the target. Resolving passes them by.
std::set<PackageId> JudgeForOtherPlatforms(Plan& plan,
                                           const std::vector<pypi::Requirement>& requirements,
                                           const pypi::PythonProject& project) {
  const pypi::MarkerEnvironment environment = pypi::MarkerEnvironment::Of(plan.runtime.target);
  const pypi::Roots roots = pypi::RootsOf(project);
  std::set<PackageId> packages;
  for (const pypi::Requirement& added : requirements) {
    const auto applies = [&](const pypi::Requirement& root) {
      return root.package == added.package && root.marker.Holds(environment);
    };
    if (roots.first_party.contains(added.package) ||
        std::ranges::any_of(roots.requirements, applies))
      continue;
    packages.insert(added.package);
    const Release release = pypi::PinnedBy(added);
    plan.report.Add(release, plan.context.gate.Judge({release}));
    plan.report.Note(fmt::format("The marker of {} excludes the image, so it was not pinned.",
                                 added.package.name()));
  }
  return packages;
}

Status PlanPythonAddition(Plan& plan, const ProjectFiles& files,
                          const std::vector<pypi::Requirement>& requirements,
                          const Section& section) {
  const Selection all{.everything = true};
  const std::optional<pypi::PythonProject> before =
      TRY(ProjectLocation{files}.LoadPython(all, plan.runtime.target));
  if (before && IsPinnedByAnotherTool(*before)) return PinnedElsewhere(before->lockfile);
  const std::string name =
      before && !before->manifest.empty() ? before->manifest : "pyproject.toml";
  const std::string former = TRY(files.read(name, limits::kManifestBytes)).value_or("");
  // An entry that does not apply to the target gets no pin here, so it keeps its versions.
  std::set<PackageId> for_others;
  const auto edited = [&](const pypi::Pylock& lock) -> Result<std::string> {
    std::string text = former;
    for (const pypi::Requirement& requirement : requirements) {
      const bool keeps = for_others.contains(requirement.package);
      text = TRY(pypi::WithRequirement(
          name, text, keeps ? requirement.ToString() : pypi::RequirementToSave(requirement, lock),
          section, keeps ? pypi::OldVersions::kKeep : pypi::OldVersions::kDrop));
    }
    return text;
  };

  const ProjectFiles trial = files.With(name, TRY(edited({})));
  pypi::Renewal renewal;
  for (const pypi::Requirement& requirement : requirements)
    renewal.names.push_back(requirement.package.name());
  const pypi::PythonProject after =
      TRY(pypi::PythonProject::Load(trial, "", all, plan.runtime.target).As(Code::kBadInput));
  for_others = JudgeForOtherPlatforms(plan, requirements, after);
  std::string text = TRY(edited(TRY(PlanPylock(plan, trial, after, renewal))));
  if (text != former) plan.edits.SetManifest(name, std::move(text));
  return Ok{};
}

LockOutcome Carry(Context& context, std::string command,
                  const std::function<Status(Plan&)>& make_plan, bool writes = true) {
  LockOutcome outcome;
  Plan plan{.context = context, .report = outcome.report};
  if (const Status planned = make_plan(plan); !planned) outcome.report.Fail(planned.error());
  RecordVerdict(context, {std::move(command)}, outcome.report);
  if (!writes || Blocks(outcome.report.verdict())) return outcome;
  Status done = plan.edits.Write(outcome.written);
  if (done) done = plan.toolchain->SavePins();
  if (!done) outcome.report.Fail(done.error());
  return outcome;
}

}  // namespace

LockOutcome Lock(Context& context, const LockRequest& request) {
  const auto make_plan = [&](Plan& plan) -> Status {
    TRY(PlanLock(plan, request));
    const std::vector<Path> paths = plan.edits.Paths();
    if (!request.check || (paths.empty() && !plan.runtime.is_base_unsaved)) return Ok{};
    return Error(Code::kBadInput, "{} is missing or out of date",
                 paths.empty() ? "tidegate.lock" : paths.front().string())
        .Hint("run `tidegate lock`");
  };
  return Carry(context, "lock", make_plan, !request.check);
}

LockOutcome Add(Context& context, const AddRequest& request) {
  return Carry(context, "add", [&](Plan& plan) -> Status {
    const ProjectFiles files =
        plan.edits.Watch(TRY(ProjectLocation::Of(request.project, request.is_confined)).files);
    plan.omit = request.omit;
    plan.settings = TRY(ApplySettings(context, files));
    plan.runtime = TRY(ProjectRuntime::Open(context, files));
    PrepareToolchain(plan, files);
    const SpecsByEcosystem specs = TRY(ParseSpecs(request.specs, context.gate, plan.report));
    if (!specs.npm.empty()) TRY(PlanNpmAddition(plan, files, specs.npm, request.section));
    if (!specs.pypi.empty())
      TRY(PlanPythonAddition(plan, files, specs.pypi, request.python_section));
    return Ok{};
  });
}

}  // namespace tidegate
