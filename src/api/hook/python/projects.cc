#include <algorithm>

#include "api/hook/python/packages.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/toml.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::hook {
namespace {

void AddKeys(JsonView table, std::vector<std::string>& names) {
  for (const auto& [key, value] : table.Members()) names.push_back(pypi::NormalizeName(key));
}

/// Whether the environment holds the project as it was built after its pyproject.toml last changed.
bool IsBuiltInto(const InstallFinder& finder, const PythonEnvironment& environment,
                 const Path& folder, const std::string& name) {
  std::error_code ignored;
  return std::ranges::any_of(environment.Distributions(finder), [&](const Path& each) {
    return pypi::NormalizeName(Cut(each.filename().string(), "-").first) == name &&
           last_write_time(each, ignored) >= last_write_time(folder / "pyproject.toml", ignored);
  });
}

}  // namespace

Result<LoadedProject> LoadManifest(const InstallFinder& finder, const Path& folder,
                                   const std::string& file, const Selection& selection,
                                   const std::string& python_version) {
  LoadedProject loaded;
  ProjectFiles files = finder.files().In(folder);
  files.read = [&, read = files.read](std::string_view path, std::uint64_t max_bytes) {
    const bool is_hidden =
        IsAmong(path, "uv.lock poetry.lock pdm.lock pylock.toml Pipfile Pipfile.lock");
    Result<std::optional<std::string>> text =
        is_hidden ? std::optional<std::string>() : read(path, max_bytes);
    if (text && *text && IsAmong(Path(path).filename().string(), "pyproject.toml setup.py"))
      loaded.folders.insert((folder / path).lexically_normal().parent_path());
    return text;
  };
  Target target;
  if (!python_version.empty()) target.python_version = python_version;
  // Under this name, it would bring in the pyproject.toml beside it.
  const std::string name = file == "requirements.txt" ? "./" + file : file;
  Selection chosen = selection;
  chosen.is_for_installer = true;
  loaded.project = TRY(pypi::PythonProject::Load(files, name, chosen, target));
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

// What uv and Poetry install of the project that they run in.

Status PythonPackages::AddProject(const ProjectChoice& choice) {
  const ScriptFiles& files = finder_.files();
  TRY(files.CheckIsSettled(TRY(finder_.Locate({"."}))));
  const std::optional<Path> nearest = finder_.FindAbove("pyproject.toml");
  const std::string* written = nearest ? files.WrittenTo(*nearest / "pyproject.toml") : nullptr;
  if (!nearest) return files.CheckIsUntouched(TRY(finder_.Locate({"pyproject.toml"})));
  if (written != nullptr && written->empty()) return Ok{};
  const bool is_uv = install_.installer.name == "uv";
  const Path root = is_uv ? WorkspaceAround(finder_).value_or(*nearest) : *nearest;
  const Path lockfile = root / (install_.installer.name + ".lock");
  TRY(files.CheckIsUntouched(lockfile));
  TRY(Select(root, *nearest, choice));

  const std::optional<Word> venv = finder_.Variable("UV_PROJECT_ENVIRONMENT");
  const PythonEnvironment environment =
      PythonEnvironment::In(finder_, root / venv.value_or(Word{".venv"}).text);
  const std::set<Path> folders = TRY(ChoosePython(root, choice, environment));
  TRY(files.CheckGainsNoMember(root, folders, "pyproject.toml"));
  for (const Path& folder : folders) {
    TRY(files.CheckIsUntouched(folder / "pyproject.toml"));
    const JsonDocument pyproject = TRY(PyprojectIn(finder_, folder));
    if (!pyproject["build-system"] && !pyproject["tool"]["uv"]["package"].IsTrue()) continue;
    // Poetry installs its own project with no backend, unless that has a build script.
    const std::string name = pypi::NormalizeName(pyproject["project"]["name"].Text());
    TRY(AddBuildOf(folder, is_uv ? !IsBuiltInto(finder_, environment, folder, name)
                                 : folder != root || pyproject["tool"]["poetry"]["build"]));
  }
  install_.installer.installed = environment.Installed(finder_);
  const JsonDocument pyproject = TRY(PyprojectIn(finder_, root));
  if (files.Has(lockfile)) {
    install_.project = lockfile;
  } else if (pypi::formats::DeclaresProject(pyproject.root())) {
    install_.project = root / "pyproject.toml";
  }
  return Ok{};
}

Status PythonPackages::Select(const Path& root, const Path& nearest, const ProjectChoice& choice) {
  Selection& selection = install_.selection;
  selection = {choice.groups, choice.extras, choice.packages, choice.omit_dev};
  std::set<Path> folders = {nearest};
  if (choice.takes_all_packages || !choice.packages.empty())
    folders = TRY(LoadManifest(finder_, root, "pyproject.toml", {.everything = true}, "")).folders;
  for (const Path& folder : folders) {
    const JsonDocument pyproject = TRY(PyprojectIn(finder_, folder));
    const std::string name = pypi::NormalizeName(pyproject["project"]["name"].Text());
    if (!choice.packages.empty()) {
      if (std::ranges::count(choice.packages, name, pypi::NormalizeName) == 0) continue;
    } else if (!name.empty() && (choice.takes_all_packages || folder != root)) {
      selection.packages.push_back(name);
    }
    if (choice.takes_all_extras) AddExtrasOf(pyproject.root(), selection.extras);
    if (choice.takes_all_groups ||
        (install_.installer.name == "poetry" && choice.takes_default_groups))
      AddGroupsOf(pyproject.root(), choice.takes_all_groups, selection.groups);
  }
  const auto is_left_out = [&](const std::string& name) {
    return std::ranges::count(choice.left_out, name, pypi::NormalizeName) > 0;
  };
  std::erase_if(selection.groups, is_left_out);
  std::erase_if(selection.extras, is_left_out);
  if (install_.installer.name == "poetry") std::erase(selection.groups, "main");
  selection.omit_dev =
      selection.omit_dev || is_left_out("dev") ||
      (!choice.takes_default_groups && std::ranges::count(selection.groups, "dev") == 0);
  return Ok{};
}

Result<std::set<Path>> PythonPackages::ChoosePython(const Path& root, const ProjectChoice& choice,
                                                    const PythonEnvironment& environment) {
  // uv fetches a Python that suits the project, and Poetry resolves for the oldest that does.
  std::vector<std::string> versions = {"3.14.99", "3.13.99", "3.12.99", "3.11.99",
                                       "3.10.99", "3.9.99",  "3.8.99"};
  std::string& version = install_.installer.runtime_version;
  if (install_.installer.name == "poetry" && install_.installer.updates_all)
    std::ranges::reverse(versions);
  if (choice.has_chosen_python) versions.clear();
  if (!choice.has_chosen_python && !environment.prefix.empty()) version = environment.version;
  versions.insert(versions.begin(), version);
  std::set<Path> folders;
  for (const std::string& tried : versions) {
    Result<LoadedProject> loaded =
        LoadManifest(finder_, root, "pyproject.toml", install_.selection, tried);
    if (loaded.FailedWith(Code::kNotFound)) return std::set{root};
    if (!loaded) return std::move(loaded).error();
    folders = std::move(loaded->folders);
    if (loaded->project.python_mismatch) continue;
    version = tried;
    break;
  }
  return folders;
}

}  // namespace tidegate::hook
