#include "api/hook/python/pyproject.h"

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate::hook {
namespace {

void AddKeys(JsonView table, std::vector<std::string>& names) {
  for (const auto& [key, value] : table.Members()) names.push_back(pypi::NormalizeName(key));
}

}  // namespace

Result<LoadedProject> LoadManifest(const InstallFinder& finder, const Path& folder,
                                   const std::string& file, const Selection& selection,
                                   const std::string& python_version) {
  LoadedProject loaded;
  ProjectFiles files = finder.files().In(folder);
  files.read = [&, read = files.read](std::string_view path, std::uint64_t max_bytes) {
    const bool is_hidden = IsAmong(path, "uv.lock poetry.lock pylock.toml Pipfile Pipfile.lock");
    Result<std::optional<std::string>> text =
        is_hidden ? std::optional<std::string>() : read(path, max_bytes);
    if (text && *text && Path(path).filename() == "pyproject.toml")
      loaded.folders.insert((folder / path).lexically_normal().parent_path());
    return text;
  };
  Target target;
  if (!python_version.empty()) target.python_version = python_version;
  // Under this name, it would bring in the pyproject.toml beside it.
  const std::string name = file == "requirements.txt" ? "./" + file : file;
  loaded.project = TRY(pypi::PythonProject::Load(files, name, selection, target));
  return loaded;
}

Result<JsonDocument> PyprojectIn(const InstallFinder& finder, const Path& folder) {
  const Path file = folder / "pyproject.toml";
  return ParseToml(TRY(finder.files().Read(file)).value_or("")).While(file.string());
}

void AddExtrasOf(JsonView pyproject, std::vector<std::string>& extras) {
  AddKeys(pyproject["project"]["optional-dependencies"], extras);
  AddKeys(pyproject["tool"]["poetry"]["extras"], extras);
}

void AddGroupsOf(JsonView pyproject, bool with_optional, std::vector<std::string>& groups) {
  const JsonView poetry = pyproject["tool"]["poetry"]["group"];
  for (const JsonView table : {pyproject["dependency-groups"], poetry}) {
    for (const auto& [name, group] : table.Members()) {
      if (with_optional || !poetry[name]["optional"].IsTrue())
        groups.push_back(pypi::NormalizeName(name));
    }
  }
}

std::optional<Path> WorkspaceAround(const InstallFinder& finder) {
  const std::optional<Path> nearest = finder.FindAbove("pyproject.toml");
  for (Path above = nearest.value_or("/"); above.has_relative_path();) {
    above = above.parent_path();
    const Result<JsonDocument> pyproject = PyprojectIn(finder, above);
    if (!pyproject || !(*pyproject)["tool"]["uv"]["workspace"]) continue;
    const auto loaded = LoadManifest(finder, above, "pyproject.toml", {.everything = true}, "");
    if (loaded && loaded->folders.contains(*nearest)) return above;
  }
  return std::nullopt;
}

}  // namespace tidegate::hook
