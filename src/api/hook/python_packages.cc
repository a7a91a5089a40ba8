#include "api/hook/python_packages.h"

#include "core/limits.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate::hook {
namespace {

bool IsUrlOrArchive(std::string_view requirement) {
  const std::string_view before_marker = Trim(Cut(requirement, ";").first);
  bool is_foreign = before_marker.find_first_of(":@") != std::string_view::npos;
  for (const char* ending : {".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"}) {
    is_foreign = is_foreign || Cut(before_marker, "[").first.ends_with(ending);
  }
  return is_foreign;
}

bool IsFolderRequirement(std::string_view requirement) {
  return requirement.starts_with('.') || Contains(Cut(requirement, ";").first, "/");
}

Status AddPythonFolder(InstallFinder& finder, std::string_view text) {
  const auto [path, extras] = Cut(text, "[");
  ProjectInstall project{TRY(finder.Locate({std::string(path)})) / "pyproject.toml",
                         {.omit_dev = true}};
  for (const std::string_view extra : Words(extras, ", ]"))
    project.selection.extras.emplace_back(extra);
  if (!Exists(project.file) && Exists(project.file.parent_path() / "setup.py")) {
    return Error(Code::kBadInput, "only running its setup.py would tell what {:.200} needs", path)
        .Hint("list its dependencies in pyproject.toml, or install them by name and add --no-deps");
  }
  TRY(AddBuildRequirements(finder, project.file.parent_path()));
  return finder.AddProject(std::move(project));
}

/// Poetry's "^1.2" is ">=1.2,<2", and its "~1.2" is ">=1.2,<1.3".
std::string SpecifierForPoetryRange(char sign, std::string_view version) {
  const std::vector<std::string_view> parts = Split(version, ".");
  std::string bound;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::uint64_t number = ParseUnsigned(parts[i]).value_or(0);
    if (i + 1 == parts.size() || (sign == '^' ? number != 0 : i == 1)) {
      bound += std::to_string(number + 1);
      break;
    }
    bound += fmt::format("{}.", number);
  }
  return fmt::format(">={},<{}", version, bound);
}

}  // namespace

Status AddRequirement(InstallFinder& finder, const Word& word) {
  const std::string text = TRY(TextOf(word));
  if (IsUrlOrArchive(text)) return NotFromRegistry(text);
  if (IsFolderRequirement(text)) return AddPythonFolder(finder, text);
  finder.AddSpec("pypi:" + text);
  return Ok{};
}

Status AddToolRequirement(InstallFinder& finder, const Word& word) {
  const std::string text = TRY(TextOf(word));
  const auto [name, version] = Cut(text, "@");
  if (version.empty() || version.find_first_of(":/") != std::string_view::npos) {
    return AddRequirement(finder, word);
  }
  std::string specifier(version);
  if (version == "latest" || version == "*") {
    specifier.clear();
  } else if (IsDigit(version[0])) {
    specifier = "==" + specifier;
  } else if (version[0] == '^' || (version[0] == '~' && !version.starts_with("~="))) {
    specifier = SpecifierForPoetryRange(version[0], version.substr(1));
  } else if (IsLetter(version[0])) {
    return NotFromRegistry(text);
  }
  return AddRequirement(finder, {std::string(name) + specifier});
}

Status AddRequirementsFile(InstallFinder& finder, const Word& path) {
  if (Contains(path.text, "://")) return NotFromRegistry(path.text);
  const Path file = TRY(finder.Locate(path));
  if (!pypi::PythonProject::IsOneOfItsFiles(file.filename().string())) {
    return Error(Code::kBadInput, "{:.200} is not a requirements file that can be read first",
                 path.text)
        .Hint("put the requirements in a file whose name ends in .txt");
  }
  return finder.AddProject({file});
}

Status AddBuildRequirements(InstallFinder& finder, const Path& folder) {
  TRY(finder.CheckProjectIsSettled());
  const Path file = folder / "pyproject.toml";
  if (!Exists(file)) return Ok{};
  const std::string text = TRY(ReadFile(file, limits::kProjectFileBytes));
  const JsonDocument pyproject = TRY(ParseToml(text).While(file.string()));
  std::vector<std::string> specs = pyproject["build-system"]["requires"].Strings();
  for (std::string& spec : specs) {
    if (IsUrlOrArchive(spec) || IsFolderRequirement(spec)) {
      return NotFromRegistry(spec).While(file.string() + ": build-system.requires");
    }
    spec.insert(0, "pypi:");
  }
  if (!specs.empty()) finder.AddBuild(std::move(specs));
  return Ok{};
}

Status AddPythonProject(InstallFinder& finder, std::string_view lockfile,
                        const pypi::Selection& selection) {
  TRY(finder.CheckProjectIsSettled());
  const std::optional<Path> folder = finder.FindAbove("pyproject.toml");
  if (!folder) return Ok{};
  TRY(AddBuildRequirements(finder, *folder));
  const std::optional<Path> root = finder.FindAbove(lockfile);
  // A lockfile further up may be that of a workspace, which then pins this member too.
  if (root && root != folder)
    TRY(finder.AddProject({.file = *root / lockfile, .names_only = true}));
  ProjectInstall project{*folder / (root == folder ? lockfile : "pyproject.toml"), selection};
  if (selection.everything) {
    // Only names can be judged for all groups at once, since their versions may conflict.
    project.selection.everything = false;
    TRY(finder.AddProject({.file = project.file, .names_only = true}));
  }
  return finder.AddProject(std::move(project));
}

}  // namespace tidegate::hook
