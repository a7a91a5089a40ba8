#include "resolver/pypi/other_needs.h"

#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/file_choice.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/requirements_file.h"
#include "resolver/pypi/formats/setup_files.h"

namespace tidegate::pypi {
namespace {

class NeedsFinder {
 public:
  explicit NeedsFinder(const ProjectFiles& files) : files_(files) {}

  OtherNeeds Find(bool is_whole_folder) && {
    std::set<std::string> pyprojects = {"pyproject.toml"};
    ProjectFiles watched = files_;
    watched.read = [&](std::string_view path, std::uint64_t max_bytes) {
      if (BaseName(path) == "pyproject.toml") pyprojects.emplace(path);
      return files_.read(path, max_bytes);
    };
    const Result<PythonProject> project =
        PythonProject::Load(watched, "", {.everything = true}, {});
    if (is_whole_folder) {
      AddProject(project, "the extras and groups that are not selected");
      AddLooseFiles(project ? project->manifest : "");
    }
    for (const std::string& path : pyprojects) AddBuildFiles(std::string(ParentOf(path)));
    return std::move(found_);
  }

 private:
  void AddProject(const Result<PythonProject>& project, const std::string& name_if_unread) {
    if (!project) {
      if (!project.FailedWith(Code::kNotFound)) found_.unread.push_back(name_if_unread);
      return;
    }
    for (const RequirementSet& set : project->needs) {
      const char* kind = set.kind == RequirementSet::Kind::kExtra ? "extra" : "group";
      found_.places.push_back(
          {set.name.empty() ? project->manifest : fmt::format("the {} {}", kind, set.name),
           set.requirements});
    }
    if (project->locked) found_.places.push_back({project->lockfile, {}, *project->locked});
  }

  void AddLooseFiles(const std::string& manifest) {
    for (const std::string folder : {"", "requirements", "doc", "docs", "test", "tests"}) {
      const Result<std::vector<Path>> entries = ListDirectory(files_.folder / folder / ".");
      for (const Path& entry : entries ? *entries : std::vector<Path>()) {
        const std::string path = JoinPath(folder, entry.filename().string());
        if (path == manifest) continue;
        if (KindOfProjectFile(path) == ProjectFileKind::kRequirements &&
            (Contains(ToLower(path), "requirements") || path.starts_with("reqs"))) {
          AddRequirementsFile(path, false);
        } else if (path == "Pipfile") {
          AddProject(PythonProject::Load(files_, path, {.everything = true}, {}), path);
        } else if (path == "tox.ini" || path == "noxfile.py" || path.starts_with("environment.y")) {
          found_.unread.push_back(path);
        }
      }
    }
  }

  void AddRequirementsFile(const std::string& path, bool is_always_needed) {
    std::vector<std::string> texts;
    if (const auto file = formats::RequirementsFile::Read(files_, path)) {
      bool is_whole = file->declared.indexes.empty();
      for (const formats::RequirementsFile::Entry& entry : file->entries) {
        using Kind = formats::Dependency::Kind;
        is_whole = is_whole && entry.dependency.kind != Kind::kForeign;
        if (entry.is_constraint || entry.dependency.kind != Kind::kRegistry) continue;
        texts.push_back(entry.dependency.name + entry.dependency.specifier.ToString());
      }
      if (!is_whole) found_.unread.push_back("the URLs in " + path);
    } else {
      // One line that cannot be read must not hide the others.
      found_.unread.push_back("part of " + path);
      const std::string text = TextOf(path).value_or("");
      for (const auto& line : formats::SplitRequirementLines(text))
        texts.push_back(line.requirement);
    }
    AddTexts(path, texts, is_always_needed);
  }

  void AddBuildFiles(const std::string& folder) {
    const std::string path = JoinPath(folder, "pyproject.toml");
    const auto pyproject = formats::ReadDocument(files_, path, limits::kManifestBytes);
    if (pyproject && *pyproject) {
      AddTexts("the build requirements in " + path,
               (**pyproject)["build-system"]["requires"].Strings(), true);
    }
    const std::string script = JoinPath(folder, "setup.py");
    if (const std::optional<std::string> text = TextOf(script)) {
      AddTexts(script, formats::RequirementsInSetupPy(*text), true);
      found_.unread.push_back(fmt::format("what {} computes when it runs", script));
    }
    const std::string settings = JoinPath(folder, "setup.cfg");
    const std::string ini = TextOf(settings).value_or("");
    AddTexts(settings, formats::RequirementsInSetupCfg(ini), true);
    const std::vector<std::string> included = formats::IncludesInSetupCfg(ini);
    for (const std::string& name : std::set(included.begin(), included.end()))
      AddRequirementsFile(JoinPath(folder, name), true);
  }

  void AddTexts(const std::string& name, const std::vector<std::string>& texts,
                bool is_always_needed) {
    NeedsPlace& place =
        found_.places.emplace_back(NeedsPlace{.name = name, .is_always_needed = is_always_needed});
    for (const std::string& text : texts) {
      Result<Requirement> requirement = Requirement::ParsePublished(text);
      if (!requirement) continue;
      if (requirement->url.empty()) {
        place.requirements.push_back(*std::move(requirement));
      } else {
        found_.unread.push_back(
            fmt::format("the URL of {} in {}", requirement->package.name(), name));
      }
    }
  }

  std::optional<std::string> TextOf(const std::string& path) {
    Result<std::optional<std::string>> text =
        formats::ReadText(files_, path, limits::kManifestBytes);
    if (text) return *std::move(text);
    found_.unread.push_back(path);
    return std::nullopt;
  }

  const ProjectFiles& files_;
  OtherNeeds found_;
};

}  // namespace

OtherNeeds FindOtherNeeds(const ProjectFiles& files, const std::string& file) {
  return NeedsFinder(files).Find(file.empty());
}

}  // namespace tidegate::pypi
