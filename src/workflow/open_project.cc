#include "workflow/open_project.h"

#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/first_few.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/workspace.h"
#include "workflow/npm/version_advice.h"
#include "workflow/package_spec.h"
#include "workflow/pypi/project_check.h"
#include "workflow/pypi/version_advice.h"

namespace tidegate {
namespace {

ProjectFiles FilesIn(const Path& folder, bool is_confined) {
  ProjectFiles files = ProjectFiles::OnHost(folder);
  if (!is_confined) return files;
  files.read = [read = files.read](std::string_view path,
                                   std::uint64_t max_bytes) -> Result<std::optional<std::string>> {
    if (const auto inside = ResolvePath("", path)) return read(*inside, max_bytes);
    return Error(Code::kBadInput, "{:.250} lies outside the files that were sent", path)
        .Hint("send the folder that holds them all");
  };
  files.list_folders = [list = files.list_folders](std::string_view path) {
    const auto inside = ResolvePath("", path);
    return inside ? list(*inside) : std::vector<std::string>();
  };
  return files;
}

/// Copies what is read into `kept`, but for dot files, which may hold tokens.
ProjectFiles Keeping(ProjectFiles files, FileTexts& kept) {
  files.read = [read = files.read, &kept](std::string_view path, std::uint64_t max_bytes) {
    Result<std::optional<std::string>> text = read(path, max_bytes);
    const std::optional<std::string> inside = ResolvePath("", path);
    if (text && *text && inside && !BaseName(*inside).starts_with('.'))
      kept.try_emplace(*inside, **text);
    return text;
  };
  return files;
}

Result<std::optional<npm::Project>> ProjectOf(Result<std::optional<ResolvedProject>> resolved,
                                              FileTexts& kept) {
  std::optional<ResolvedProject> found = TRY(std::move(resolved));
  if (!found) return std::nullopt;
  kept["package-lock.json"] = std::move(found->lockfile);
  return std::move(found->project);
}

Result<std::optional<npm::Project>> MakeUpNpmSide(Context& context,
                                                  const std::vector<PackageSpec>& specs,
                                                  FileTexts& kept, Report& report) {
  TRY(CheckNoneIsRepeated(specs));
  Json dependencies = Json::Object();
  npm::ResolveOptions options;
  for (const PackageSpec& spec : specs) {
    dependencies.Add(spec.folder_name,
                     spec.WithSelector(std::get<npm::Spec>(spec.versions).selector));
    options.update.push_back(spec.folder_name);
  }
  const Json manifest = Json::Object({{"name", "app"}, {"dependencies", dependencies}});
  const ProjectFiles files =
      Keeping(ProjectFiles::None().With("package.json", manifest.Pretty()), kept);
  auto project = ProjectOf(ResolveProject(context, files, {}, options, report), kept);
  if (project && *project) return project;
  // There will be no tree to judge, but a mistyped name should still get its suggestion.
  for (const PackageSpec& spec : specs) {
    const std::vector<Finding> findings = context.gate.Judge({.release = spec.Pinned()});
    if (!findings.empty()) report.Add(spec.Pinned(), findings);
  }
  return project;
}

Result<OpenedProject> MakeUpProject(Context& context, const std::vector<std::string>& texts,
                                    Report& report) {
  SpecsByEcosystem specs = TRY(ParseSpecs(texts, context.gate, report));
  OpenedProject project;
  if (!specs.npm.empty())
    project.npm = TRY(MakeUpNpmSide(context, specs.npm, project.npm_files, report));
  if (!specs.pypi.empty()) project.python = {.needs = {{.requirements = std::move(specs.pypi)}}};
  return project;
}

Result<std::optional<npm::Project>> OpenNpmSide(Context& context, const ProjectLocation& location,
                                                OpenedProject& opened, Report& report) {
  TRY(npm::CheckNodeFits(location.files, opened.runtime, report));
  const ProjectFiles files = Keeping(location.files, opened.npm_files);
  Result<npm::Project> project =
      npm::Project::Load(files, location.file == "package.json" ? "" : location.file);
  if (!project.FailedWith(Code::kNotFound)) return TRY(std::move(project).As(Code::kBadInput));
  if (opened.runtime.pin_use == PinUse::kFrozen)
    return MissingPin("package.json has no lockfile", "tidegate lock");
  report.Note("The project has no lockfile, so it was resolved just now; `tidegate lock` pins it.");
  return ProjectOf(
      ResolveProject(context, files, opened.settings, {.target = opened.runtime.target}, report),
      opened.npm_files);
}

/// A project's own scripts are never run, since its source is not in the image.
void NoteOwnScripts(const ProjectFiles& files, Report& report) {
  const Result<std::vector<npm::ProjectFolder>> folders = npm::LoadWorkspace(files);
  if (!folders) return;
  std::vector<std::string> scripts;
  bool patches = false;
  for (const npm::ProjectFolder& folder : *folders) {
    bool runs_any = false;
    for (const std::string name : {"preinstall", "install", "postinstall", "prepare"}) {
      const std::string command = folder.json["scripts"][name].Text();
      runs_any = runs_any || !command.empty();
      patches = patches || Contains(command, "patch-package");
      // These two are as a rule for git hooks, and for refusing other package managers.
      if (!command.empty() && name != "prepare" && name != "preinstall")
        scripts.push_back(fmt::format("`{}` of {}", name, JoinPath(folder.path, "package.json")));
    }
    patches = patches || (runs_any && folder.manifest.dependencies.contains("patch-package"));
  }
  if (patches) {
    report.Note(
        "Warning: the project uses patch-package, but packages are judged and installed as "
        "published, without its patches. To apply them in a run, start with it: `tidegate run . -- "
        "sh -c 'npx patch-package && npm test'`.");
  } else if (!scripts.empty()) {
    report.Note(fmt::format(
        "The project's own scripts are not run, so the image lacks what they would make: {}. Start "
        "a command with `npm run NAME &&` if it needs one.",
        FirstFew(scripts)));
  }
}

Status CheckPythonIsPinned(const pypi::PythonProject& project) {
  if (!project.locked) {
    if (pypi::RootsOf(project).requirements.empty()) return Ok{};
    return MissingPin(project.manifest + " has no hashes and no lockfile", "tidegate lock");
  }
  for (const pypi::LockedPackage& package : *project.locked) {
    if (!package.hashes.empty()) continue;
    return MissingPin(fmt::format("{} has no hash for {:.200}", project.lockfile, package.name),
                      "tidegate lock");
  }
  return Ok{};
}

}  // namespace

Result<ProjectLocation> ProjectLocation::Of(const Path& location, bool is_confined) {
  if (!Exists(location)) {
    return Error(Code::kBadInput, "{} does not exist", location.string())
        .Hint("name a project's folder, its manifest or its lockfile");
  }
  if (std::filesystem::is_directory(location))
    return ProjectLocation{FilesIn(location, is_confined)};
  return ProjectLocation{
      FilesIn(location.has_parent_path() ? location.parent_path() : ".", is_confined),
      location.filename()};
}

Result<std::optional<pypi::PythonProject>> ProjectLocation::LoadPython(const Selection& selection,
                                                                       const Target& target) const {
  if (file.empty() || pypi::PythonProject::IsOneOfItsFiles(file)) {
    Result<pypi::PythonProject> project = pypi::PythonProject::Load(files, file, selection, target);
    if (!project.FailedWith(Code::kNotFound) || !file.empty())
      return TRY(std::move(project).As(Code::kBadInput));
  }
  if (selection.groups.empty() && selection.extras.empty() && selection.packages.empty())
    return std::nullopt;
  return Error(Code::kBadInput, "--group, --extra and --package are for Python projects")
      .Hint("use --omit to leave out npm's groups");
}

Error ProjectLocation::NothingThere() const {
  return Error(Code::kBadInput,
               "{} has no package.json, pyproject.toml, requirements.txt or lockfile",
               files.folder.string())
      .Hint("name a project's folder, or give specs such as npm:express");
}

bool ProjectLocation::HasNpm() const {
  if (!file.empty()) return !pypi::PythonProject::IsOneOfItsFiles(file);
  const auto manifest = files.read("package.json", limits::kManifestBytes);
  return !manifest || manifest->has_value() ||
         !npm::FindLockfile(files).FailedWith(Code::kNotFound);
}

Result<ProjectSettings> ApplySettings(Context& context, const ProjectFiles& files,
                                      const std::optional<pypi::PythonProject>& python) {
  ProjectSettings settings = TRY(ProjectSettings::Load(files).As(Code::kBadInput));
  std::vector<std::string> ignored = settings.ignored;
  if (python) ignored.insert(ignored.end(), python->ignored.begin(), python->ignored.end());
  for (const auto& [rule, verdict] : settings.rules) {
    if (context.policy.Tighten(rule, verdict)) continue;
    ignored.push_back(
        fmt::format("tidegate.toml: rules.{} (weaker than the policy)", NameOf(rule)));
  }
  if (!ignored.empty()) {
    context.progress.Note("Ignoring these settings of the project: " + Join(ignored, "; "));
  }
  return settings;
}

Result<std::optional<ResolvedProject>> ResolveProject(Context& context, const ProjectFiles& files,
                                                      const ProjectSettings& settings,
                                                      npm::ResolveOptions options, Report& report) {
  options.legacy_peer_deps = settings.legacy_peer_deps;
  std::optional<std::string> lockfile = TRY(npm::ResolveLockfile(context, files, options, report));
  if (!lockfile) return std::nullopt;
  const std::string name = "package-lock.json";
  npm::Project project = TRY(npm::Project::Load(files.With(name, *lockfile), name));
  return ResolvedProject{std::move(project), *std::move(lockfile)};
}

Result<OpenedProject> OpenProject(Context& context, const PackageSource& source, Report& report) {
  const bool is_frozen = source.pin_use == PinUse::kFrozen;
  if (!source.specs.empty()) {
    if (is_frozen) return MissingPin("specs have no lockfile", "tidegate add");
    OpenedProject project = TRY(MakeUpProject(context, source.specs, report));
    project.runtime.pin_use = source.pin_use;
    return project;
  }
  ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  if (source.watch) location.files = source.watch(std::move(location.files));
  // It is read before and after a base is fetched, which is time enough for it to change.
  if (const auto settings = location.files.read("tidegate.toml", limits::kMiB);
      settings && *settings)
    location.files = location.files.With("tidegate.toml", **settings);
  OpenedProject project{.folder = location.files.folder};
  project.runtime = TRY(ProjectRuntime::Open(context, location.files, source.pin_use));
  const ProjectLocation kept{Keeping(location.files, project.python_files), location.file};
  project.python = TRY(kept.LoadPython(source.selection, project.runtime.target));
  if (!project.python && !location.HasNpm()) return location.NothingThere();
  project.settings = TRY(ApplySettings(context, location.files, project.python));
  if (project.python) {
    std::ranges::copy(source.members, std::back_inserter(project.python->members));
    TRY(pypi::CheckPythonFits(location.files, location.file, *project.python, project.runtime));
    TRY(pypi::CheckSources(context, *project.python, report));
    if (is_frozen) TRY(CheckPythonIsPinned(*project.python));
  }
  if (!location.HasNpm()) return project;
  project.npm = TRY(OpenNpmSide(context, location, project, report));
  NoteOwnScripts(location.files, report);
  return project;
}

}  // namespace tidegate
