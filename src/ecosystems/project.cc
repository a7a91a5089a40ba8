#include "ecosystems/project.h"

#include "core/file.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/plugin.h"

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
  for (auto* lister : {&files.list_folders, &files.list_files}) {
    *lister = [list = *lister](std::string_view path) {
      const auto inside = ResolvePath("", path);
      return inside ? list(*inside) : std::vector<std::string>();
    };
  }
  return files;
}

}  // namespace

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

Error ProjectLocation::NothingThere() const {
  return Error(Code::kBadInput,
               "{} has no package.json, pyproject.toml, setup.py, requirements.txt or lockfile",
               files.folder.string())
      .Hint("name a project's folder, or give specs such as " + ExampleSpecs());
}

Result<std::unique_ptr<ProjectWork>> ProjectWork::Start(const Context& home,
                                                        const ProjectFiles& files, Scope scope,
                                                        Report& report, const std::string& file) {
  ProjectSettings settings = TRY(ProjectSettings::Load(files).As(Code::kBadInput));
  const ProjectLocation location{files, file};
  for (const auto& plugin : Plugins()) {
    if (StandsFor(location, plugin->ecosystem))
      TRY(plugin->ReadSettings(location, settings).As(Code::kBadInput));
  }
  for (const auto& [rule, verdict] : settings.rules) {
    if (verdict < home.policy.VerdictOf(rule)) {
      settings.ignored.push_back(
          fmt::format("tidegate.toml: rules.{} (weaker than the policy)", NameOf(rule)));
    }
  }
  scope.rules = settings.rules;
  scope.limits = settings.limits;
  return std::make_unique<ProjectWork>(home.Within(scope), report, files.folder,
                                       std::move(settings));
}

Toolchain& ProjectWork::toolchain() {
  if (!made_toolchain) {
    made_toolchain.emplace(
        context,
        Toolchain::Request{folder, settings, false, runtime, checks_reproducibility, may_run_code},
        report);
  }
  return *made_toolchain;
}

void ProjectWork::NoteIgnoredSettings() const {
  if (settings.ignored.empty()) return;
  context.progress.Note("Ignoring these settings of the project: " + Join(settings.ignored, "; "));
}

Error PinnedElsewhere(std::string_view lockfile) {
  return Error(Code::kBadInput, "the project is pinned by {}, which tidegate does not write",
               lockfile)
      .Hint("change it with its own tool, with scripts off, then run `tidegate vet`");
}

}  // namespace tidegate
