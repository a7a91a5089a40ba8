#include "api/hook/python/packages.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/toml.h"
#include "resolver/pypi/formats/inline_metadata.h"
#include "resolver/pypi/formats/requirements_file.h"
#include "resolver/pypi/formats/setup_files.h"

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

Status PythonPackages::AddRequirement(const Word& word) {
  const std::string text = TRY(TextOf(word));
  if (IsUrlOrArchive(text)) return NotFromRegistry(text);
  if (IsFolderRequirement(text)) return AddFolder(text);
  install_.specs.push_back("pypi:" + text);
  const std::string name = pypi::Requirement::Split(text).name;
  const std::size_t extras_end = text.find(']');
  const std::string stem = extras_end == std::string::npos ? name : text.substr(0, extras_end + 1);
  install_.typed.operands[pypi::NormalizeName(name)] = {text, stem + "=="};
  return Ok{};
}

Status PythonPackages::AddToolRequirement(const Word& word) {
  const std::string text = TRY(TextOf(word));
  const auto [name, version] = Cut(text, "@");
  if (version.empty() || version.find_first_of(":/") != std::string_view::npos) {
    return AddRequirement(word);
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
  TRY(AddRequirement({std::string(name) + specifier}));
  install_.typed.operands[pypi::NormalizeName(Cut(name, "[").first)].typed = text;
  return Ok{};
}

Status PythonPackages::TakeSources(const pypi::PythonProject& project) {
  if (!project.foreign.empty()) return NotFromRegistry(project.foreign.front().location);
  for (const pypi::IndexOption& index : project.indexes) {
    const bool is_main = index.place.ends_with(" --index-url");
    if (is_main && install_.installer.name == "pip") {
      std::erase_if(install_.registries,
                    [](auto& each) { return each.is_main && !each.origin.empty(); });
    }
    install_.registries.push_back({pypi::kEcosystem, index.url, index.place, is_main});
  }
  PackageManager& installer = install_.installer;
  if (!project.limits.only_wheels.empty()) installer.prefers_wheels = true;
  if (std::ranges::any_of(project.builds, &pypi::OwnBuild::is_essential))
    finder_.Doubt("Only running its build would tell what the project needs");
  for (const std::string& option : project.ignored) {
    // uv takes neither from a file.
    if (option.ends_with(": --pre") && installer.name == "pip") installer.takes_prereleases = true;
    if (option.ends_with(": --prefer-binary") && installer.name == "pip")
      installer.prefers_wheels = true;
    if (option.ends_with(": --all-releases"))
      finder_.Doubt("It does not know which prereleases --all-releases lets in");
  }
  for (const pypi::Requirement& each : project.constraints)
    installer.constraints.push_back(each.ToString());
  return Ok{};
}

Status PythonPackages::AddListed(const Path& folder, const std::string& file,
                                 const Selection& selection, Listing listing) {
  const LoadedProject loaded =
      TRY(LoadManifest(finder_, folder, file, selection, install_.installer.runtime_version));
  pypi::PythonProject project = loaded.project;
  // What [tool.uv] says of the current project is among the settings, and pip reads none of it.
  if (file == "pyproject.toml") {
    project.indexes.clear();
    project.constraints.clear();
  }
  TRY(TakeSources(project));
  install_.installer.lists_project = true;
  for (const auto& locked : project.locked.value_or(std::vector<pypi::LockedPackage>())) {
    std::string line = fmt::format("{}=={}", locked.name, locked.version);
    for (const Hash& hash : locked.hashes) line += " " + Integrity(hash).ToString();
    if (!locked.hashes.empty()) install_.installer.hashes.push_back(std::move(line));
  }
  for (const pypi::RequirementSet& set : project.needs) {
    const bool is_group = set.kind == pypi::RequirementSet::Kind::kGroup;
    if (is_group ? std::ranges::count(selection.groups, set.name) == 0 : listing == Listing::kGroup)
      continue;
    for (const pypi::Requirement& each : set.requirements)
      install_.specs.push_back("pypi:" + each.ToString());
  }
  for (const Path& each : loaded.folders) {
    if (each != folder || file != "pyproject.toml") TRY(AddBuildOf(each));
  }
  return Ok{};
}

Result<std::pair<Path, std::string>> PythonPackages::LocateFile(const Word& path) const {
  if (Contains(path.text, "://")) return NotFromRegistry(path.text);
  const Path file = TRY(finder_.Locate(path));
  if (!TRY(finder_.files().Read(file))) {
    return Error(Code::kBadInput, "{} does not exist", file.string())
        .Hint("write the file first, and run the install as a command of its own");
  }
  // The folders in a requirements file start where the command runs.
  const Result<Path> here = finder_.Locate({"."});
  const Path relative = here ? file.lexically_relative(*here) : Path();
  if (file.extension() == ".toml" || relative.empty() || *relative.begin() == "..")
    return std::pair(file.parent_path(), file.filename().string());
  return std::pair(*here, relative.string());
}

Status PythonPackages::AddFile(const Word& path) {
  const auto [folder, name] = TRY(LocateFile(path));
  if (!pypi::PythonProject::IsOneOfItsFiles(Path(name).filename().string())) {
    return Error(Code::kBadInput, "{:.200} is not a requirements file that can be read first",
                 path.text)
        .Hint("put the requirements in a file whose name ends in .txt");
  }
  if (name.starts_with("pylock.")) {
    TRY(finder_.files().CheckIsUntouched(folder / name));
    Install locked{install_.installer, {}, folder / name, {.extras = extras_}};
    locked.installer.is_frozen = true;
    locked.registries = install_.registries;
    finder_.Add(std::move(locked));
    return Ok{};
  }
  Selection selection;
  if (name == "pyproject.toml") {
    selection.extras = extras_;
    if (takes_all_extras_) AddExtrasOf(TRY(PyprojectIn(finder_, folder)).root(), selection.extras);
  }
  return AddListed(folder, name, selection, Listing::kDependencies);
}

Result<std::vector<std::string>> PythonPackages::BoundsIn(const Word& path) {
  if (path.text == "/dev/null") return std::vector<std::string>();
  const auto [folder, name] = TRY(LocateFile(path));
  const auto file = TRY(pypi::formats::RequirementsFile::Read(finder_.files().In(folder), name));
  TRY(TakeSources({.indexes = file.declared.indexes,
                   .ignored = file.declared.ignored,
                   .limits = {.only_wheels = file.declared.only_wheels}}));
  std::vector<std::string> bounds;
  for (const auto& entry : file.entries) {
    if (entry.dependency.kind != pypi::formats::Dependency::Kind::kRegistry)
      return NotFromRegistry(entry.dependency.location).While(name);
    bounds.push_back(TRY(entry.dependency.ToRequirement()).ToString());
  }
  return bounds;
}

Status PythonPackages::AddFolder(std::string_view text) {
  const auto [path, extras] = Cut(text, "[");
  const Path folder = TRY(finder_.Locate({std::string(path)}));
  Selection selection;
  for (const std::string_view extra : Words(extras, ", ]")) selection.extras.emplace_back(extra);
  const JsonDocument pyproject = TRY(PyprojectIn(finder_, folder));
  const bool declares = pyproject["project"] || pyproject["tool"]["poetry"];
  const auto has = [&](const char* name) { return finder_.files().Has(folder / name); };
  if (!has("pyproject.toml") && !has("setup.py")) {
    return Error(Code::kBadInput, "{} has no pyproject.toml or setup.py", folder.string())
        .Hint("write the file first, and run the install as a command of its own");
  }
  TRY(AddBuildOf(folder));
  if (install_.installer.ignores_dependencies) return Ok{};
  const bool is_left_to_setup =
      std::ranges::count(pyproject["project"]["dynamic"].Strings(), "dependencies") > 0 &&
      !pyproject["tool"]["setuptools"]["dynamic"]["dependencies"] && has("setup.py");
  if (!declares || is_left_to_setup) return AddSetupFiles(folder, !selection.extras.empty());
  // Of an extra that the project does not have, pip and uv only warn.
  if (std::ranges::count(pyproject["project"]["dynamic"].Strings(), "optional-dependencies") == 0) {
    std::vector<std::string> declared;
    AddExtrasOf(pyproject.root(), declared);
    std::erase_if(selection.extras, [&](const std::string& extra) {
      return std::ranges::count(declared, pypi::NormalizeName(extra)) == 0;
    });
  }
  return AddListed(folder, "pyproject.toml", selection, Listing::kDependencies);
}

Status PythonPackages::AddSetupFiles(const Path& folder, bool with_extras) {
  std::string script = TRY(finder_.files().Read(folder / "setup.py")).value_or("");
  std::string settings = TRY(finder_.files().Read(folder / "setup.cfg")).value_or("");
  for (std::string* text : {&script, &settings}) {
    *text = ReplaceAll(*text, "tests_require", "unused");
    if (!with_extras) *text = ReplaceAll(*text, "extras_require", "unused");
  }
  std::vector<std::string> candidates = pypi::formats::RequirementsInSetupPy(script);
  std::ranges::move(pypi::formats::RequirementsInSetupCfg(settings),
                    std::back_inserter(candidates));
  const std::size_t known = install_.specs.size();
  for (const std::string& text : candidates) {
    const Result<pypi::Requirement> requirement = pypi::Requirement::Parse(text);
    if (requirement && !requirement->url.empty()) return NotFromRegistry(requirement->url);
    if (requirement) install_.specs.push_back("pypi:" + text);
  }
  std::vector<std::string> included = pypi::formats::IncludesInSetupCfg(settings);
  for (const std::string_view word : Words(script, " \t\r\n\"'(),")) {
    if (word.ends_with("requirements.txt")) included.emplace_back(word);
  }
  for (const std::string& name : included) {
    if (finder_.files().Has(folder / name))
      TRY(AddListed(folder, name, {}, Listing::kDependencies));
  }
  std::erase_if(script, [](char c) { return c == ' '; });
  if (install_.specs.size() == known && Contains(script, "install_requires") &&
      !Contains(script, "install_requires=[]")) {
    finder_.Doubt("Only running setup.py would tell what the project needs");
  }
  return Ok{};
}

Status PythonPackages::AddGroup(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string file(colon == std::string_view::npos ? "pyproject.toml"
                                                         : text.substr(0, colon));
  return AddListed(TRY(finder_.Locate({file})).parent_path(), "pyproject.toml",
                   {.groups = {pypi::NormalizeName(text.substr(colon + 1))}}, Listing::kGroup);
}

Result<bool> PythonPackages::AddScript(const Word& path) {
  const Result<Path> file = finder_.Locate(path);
  std::optional<std::string> script;
  if (path.text == "-" && finder_.input()) {
    script = finder_.input()->text;
  } else if (file) {
    // A script that is edited first is taken to keep its list.
    const auto now = finder_.files().ReadOutsideProject(*file);
    script = now ? *now : TRY(ScriptFiles().ReadOutsideProject(*file));
    if (now && !script && finder_.files().CheckIsSettled(file->parent_path())) return false;
  }
  if (!script) finder_.Doubt("It cannot read the script, which may list packages to install");
  const std::optional<std::string> toml =
      TRY(pypi::InlineMetadata::Find(script.value_or("")).While(path.text)).toml;
  if (!toml) return false;
  const JsonDocument metadata = TRY(ParseToml(*toml).While(path.text));
  if (metadata["tool"]["uv"] || (file && finder_.files().Has(file->string() + ".lock")))
    finder_.Doubt("It does not read a script's lockfile or its [tool.uv] table");
  const std::map<std::string, TypedCommand::Operand> typed = install_.typed.operands;
  for (const std::string& text : metadata["dependencies"].Strings()) TRY(AddRequirement({text}));
  install_.typed.operands = typed;
  return true;
}

Status PythonPackages::AddBuildOf(const Path& folder, bool is_fetched) {
  const PackageManager& installer = install_.installer;
  if (!installer.isolates_builds) return Ok{};
  const JsonDocument pyproject = TRY(PyprojectIn(finder_, folder));
  const JsonView system = pyproject["build-system"];
  std::vector<std::string> specs = system["requires"].Strings();
  if (!system["requires"]) specs = {"setuptools>=40.8.0"};
  for (std::string& spec : specs) {
    if (IsUrlOrArchive(spec) || IsFolderRequirement(spec)) {
      return NotFromRegistry(spec).While((folder / "pyproject.toml").string() +
                                         ": build-system.requires");
    }
    spec.insert(0, "pypi:");
  }
  // uv has its own backend built in.
  const bool is_built_in =
      installer.name == "uv" && system["build-backend"].Text() == "uv_build" && specs.size() == 1;
  Install build{.installer = {.name = installer.name,
                              .ecosystem = installer.ecosystem,
                              .runtime_version = installer.runtime_version,
                              .before = installer.before,
                              .lists_project = true,
                              .takes_prereleases = installer.takes_prereleases,
                              .constraints = installer.build_constraints},
                .specs = std::move(specs),
                .names_only = !is_fetched || is_built_in,
                .registries = install_.registries,
                .typed = install_.typed};
  build.typed.operands.clear();
  build.typed.pinning = TypedCommand::Pinning::kNone;
  finder_.Add(std::move(build));
  return Ok{};
}

}  // namespace tidegate::hook
