#include "workflow/open_project.h"

#include "core/json_writer.h"
#include "core/text.h"
#include "workflow/package_spec.h"

namespace tidegate {
namespace {

/// Tightens the policy as the project asks, and lists the settings that are ignored.
void Apply(Context& context, const ProjectSettings& settings) {
  std::vector<std::string> ignored = settings.ignored;
  for (const auto& [rule, verdict] : settings.rules) {
    if (context.policy.Tighten(rule, verdict)) continue;
    ignored.push_back(
        fmt::format("tidegate.toml: rules.{} (weaker than the policy)", NameOf(rule)));
  }
  if (!ignored.empty()) {
    context.progress.Note("Ignoring these settings of the project: " + Join(ignored, "; "));
  }
}

Result<std::optional<Project>> ProjectOf(Result<std::optional<ResolvedProject>> resolved) {
  std::optional<ResolvedProject> found = TRY(std::move(resolved));
  if (!found) return std::nullopt;
  return std::move(found->project);
}

Result<std::optional<Project>> MakeUpProject(Context& context,
                                             const std::vector<std::string>& texts,
                                             Report& report) {
  const std::vector<PackageSpec> specs = TRY(ParseNpmSpecs(texts, context.gate, report));
  Json dependencies = Json::Object();
  npm::ResolveOptions options;
  for (const PackageSpec& spec : specs) {
    dependencies.Add(spec.folder_name,
                     spec.WithSelector(std::get<npm::Spec>(spec.versions).selector));
    options.update.push_back(spec.folder_name);
  }
  const Json manifest = Json::Object({{"name", "app"}, {"dependencies", dependencies}});
  auto project = ProjectOf(ResolveProject(
      context, ProjectFiles::None().With("package.json", manifest.Pretty()), options, report));
  if (project && *project) return project;
  // There will be no tree to judge, but a mistyped name should still get its suggestion.
  for (const PackageSpec& spec : specs) {
    const std::vector<Finding> findings = context.gate.Judge({.release = spec.Pinned()});
    if (!findings.empty()) report.Add(spec.Pinned(), findings);
  }
  return project;
}

}  // namespace

Result<Path> FolderOf(const Path& location) {
  if (!Exists(location)) {
    return Error(Code::kBadInput, "{} does not exist", location.string())
        .Hint("name a project's folder, its package.json or its lockfile");
  }
  if (std::filesystem::is_directory(location)) return location;
  return location.has_parent_path() ? location.parent_path() : ".";
}

Result<std::optional<ResolvedProject>> ResolveProject(Context& context, const ProjectFiles& files,
                                                      npm::ResolveOptions options, Report& report) {
  const ProjectSettings settings = TRY(ProjectSettings::Load(files).As(Code::kBadInput));
  Apply(context, settings);
  options.legacy_peer_deps = settings.legacy_peer_deps;
  std::optional<std::string> lockfile = TRY(npm::ResolveLockfile(context, files, options, report));
  if (!lockfile) return std::nullopt;
  const std::string name = "package-lock.json";
  Project project = TRY(Project::Load(files.With(name, *lockfile), name));
  return ResolvedProject{std::move(project), *std::move(lockfile)};
}

Result<std::optional<Project>> OpenProject(Context& context, const PackageSource& source,
                                           Report& report) {
  if (!source.specs.empty()) return MakeUpProject(context, source.specs, report);
  const Path folder = TRY(FolderOf(source.project));
  for (const char* name : {"requirements.txt", "pyproject.toml", "pylock.toml", "uv.lock",
                           "poetry.lock", "Pipfile.lock"}) {
    if (source.project.filename() == name) {
      return Error(Code::kBadInput, "tidegate does not read Python projects")
          .Hint("`tidegate vet pypi:NAME` judges their packages one by one");
    }
    if (Exists(folder / name))
      report.Note(fmt::format("{} was not checked: tidegate does not read Python projects.", name));
  }
  Result<Project> project = Project::Load(source.project);
  if (!project.FailedWith(Code::kNotFound)) {
    if (project) Apply(context, project->settings);
    return TRY(std::move(project).As(Code::kBadInput));
  }
  if (!Exists(folder / "package.json")) {
    return Error(Code::kBadInput, "{} has no package.json and no lockfile", folder.string())
        .Hint("name a project's folder, or give specs such as npm:express");
  }
  report.Note("The project has no lockfile, so it was resolved just now; `tidegate lock` pins it.");
  return ProjectOf(ResolveProject(context, ProjectFiles::OnHost(folder), {}, report));
}

}  // namespace tidegate
