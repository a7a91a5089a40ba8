#include "resolver/pypi/formats/file_choice.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi {
namespace {

class FolderContents {
 public:
  FolderContents(const ProjectFiles& files, JsonView pyproject)
      : files_(files), pyproject_(pyproject) {}

  /// The setup.cfg or setup.py that declares the folder's package, if one does.
  std::string SetupFile() const {
    const Result<formats::PackageFolder> package = formats::PackageFolder::Read(files_, "");
    if (!package) return Has("setup.cfg") ? "setup.cfg" : "setup.py";
    return package->file == "pyproject.toml" ? "" : package->file;
  }

  /// A file that cannot be read counts as there, so that its reader says what is wrong.
  bool Has(std::string_view name) const {
    const auto text = files_.read(name, limits::kProjectFileBytes);
    return !text || text->has_value();
  }

  std::string Manifest() const {
    if (formats::ListsDependencies(pyproject_)) return "pyproject.toml";
    // Beside Pipenv's files, a requirements.txt is as a rule their export.
    if (Has("Pipfile") && Has("Pipfile.lock")) return "Pipfile";
    if (Has("requirements.txt")) return "requirements.txt";
    if (Has("Pipfile")) return "Pipfile";
    return formats::DeclaresProject(pyproject_) ? "pyproject.toml" : SetupFile();
  }

  std::string ManifestOf(const std::string& lockfile) const {
    if (lockfile == "pylock.toml") return Manifest();
    if (lockfile == "Pipfile.lock") return Has("Pipfile") ? "Pipfile" : "";
    const bool is_pyprojects = IsAmong(lockfile, "uv.lock poetry.lock pdm.lock");
    return is_pyprojects && formats::DeclaresProject(pyproject_) ? "pyproject.toml" : "";
  }

  Status ChooseLockfile(FileChoice& choice) const {
    std::vector<std::string> present;
    std::vector<std::string> suitable;
    for (const char* name : {"pylock.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"}) {
      if (!Has(name)) continue;
      present.emplace_back(name);
      if (ManifestOf(name) == choice.manifest || choice.manifest.empty())
        suitable.emplace_back(name);
    }
    if (suitable.size() > 1) {
      const std::string names = Join(suitable, " and ");
      std::erase_if(suitable, [&](const std::string& name) { return !NamesToolOf(name, choice); });
      if (suitable.size() != 1) {
        return Error(Code::kBadInput, "{} has several Python lockfiles: {}", files_.NameOf(""),
                     names)
            .Hint("name the one to use as the project, or remove the others");
      }
    }
    if (!suitable.empty()) choice.lockfile = suitable.front();
    for (const std::string& name : present) {
      if (name == choice.lockfile) continue;
      choice.ignored.push_back(fmt::format("{}: {} is used instead", name,
                                           suitable.empty() ? choice.manifest : choice.lockfile));
    }
    return Ok{};
  }

  void ListLosers(FileChoice& choice) const {
    std::vector<std::string> others = {"requirements.txt", "Pipfile"};
    if (choice.manifest == "Pipfile") others.push_back(SetupFile());
    for (const std::string& other : others) {
      if (!other.empty() && other != choice.manifest && Has(other))
        choice.ignored.push_back(fmt::format("{}: {} is used instead", other, choice.manifest));
    }
  }

 private:
  bool NamesToolOf(std::string_view lockfile, const FileChoice& choice) const {
    if (choice.manifest == "Pipfile") return lockfile == "Pipfile.lock";
    const std::string_view tool = Cut(lockfile, ".").first;
    // PDM's backend is also used with other tools, and is set up in the same table.
    if (tool == "pdm" && Has("uv.lock")) return false;
    if (tool == "uv" && Has("pdm.lock")) return true;
    return pyproject_["tool"][tool] ||
           pyproject_["build-system"]["build-backend"].Text().starts_with(tool);
  }

  const ProjectFiles& files_;
  JsonView pyproject_;
};

}  // namespace

ProjectFileKind KindOfProjectFile(std::string_view path) {
  const std::string_view name = BaseName(path);
  if (name.ends_with(".txt") || name.ends_with(".in")) return ProjectFileKind::kRequirements;
  if (name == "pyproject.toml") return ProjectFileKind::kPyproject;
  if (name == "Pipfile") return ProjectFileKind::kPipfile;
  if (name == "setup.py" || name == "setup.cfg") return ProjectFileKind::kSetup;
  if (name == "pdm.lock") return ProjectFileKind::kPdmLock;
  if (name == "uv.lock") return ProjectFileKind::kUvLock;
  if (name == "poetry.lock") return ProjectFileKind::kPoetryLock;
  if (name == "Pipfile.lock") return ProjectFileKind::kPipfileLock;
  const bool is_pylock =
      name.starts_with("pylock.") && name.ends_with(".toml") && std::ranges::count(name, '.') <= 2;
  return is_pylock ? ProjectFileKind::kPylock : ProjectFileKind::kOther;
}

Result<FileChoice> FileChoice::Make(const ProjectFiles& files, const std::string& named) {
  const ProjectFileKind kind = KindOfProjectFile(named);
  if (!named.empty() && kind == ProjectFileKind::kOther) {
    return Error(Code::kBadInput, "{} is no Python manifest or lockfile", files.NameOf(named))
        .Hint("name a pyproject.toml, a requirements file, a Pipfile or one of their lockfiles");
  }
  if (kind == ProjectFileKind::kRequirements && named != "requirements.txt") {
    return FileChoice{.manifest = named};
  }
  const auto document = TRY(formats::ReadDocument(files, "pyproject.toml", limits::kManifestBytes));
  const JsonView pyproject = document ? document->root() : JsonView();
  const FolderContents folder(files, pyproject);
  if (!named.empty() && !folder.Has(named)) {
    return Error(Code::kBadInput, "{} does not exist", files.NameOf(named));
  }

  FileChoice choice{.manifest = named.empty() ? folder.Manifest() : named};
  if (kind >= ProjectFileKind::kUvLock) {
    choice = {.manifest = folder.ManifestOf(named), .lockfile = named};
  } else if ((kind == ProjectFileKind::kPyproject || kind == ProjectFileKind::kSetup) &&
             !formats::DeclaresProject(pyproject)) {
    choice = {.manifest = folder.SetupFile()};
    if (!choice.manifest.empty()) TRY(folder.ChooseLockfile(choice));
  } else if (kind != ProjectFileKind::kRequirements || folder.Manifest() == named) {
    TRY(folder.ChooseLockfile(choice));
  }
  if (choice.manifest.empty() && choice.lockfile.empty()) {
    return Error(Code::kNotFound, "{} declares no Python project", files.NameOf(named))
        .Hint("add a pyproject.toml with a [project] table, or a requirements.txt");
  }
  choice.has_own_package = choice.manifest == "requirements.txt" &&
                           !formats::ListsDependencies(pyproject) &&
                           (formats::DeclaresProject(pyproject) || !folder.SetupFile().empty());
  if (named.empty()) folder.ListLosers(choice);
  return choice;
}

}  // namespace tidegate::pypi
