#include "resolver/pypi/formats/pyproject.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/requirements_file.h"

namespace tidegate::pypi::formats {
namespace {

constexpr std::size_t kGroupsInManifest = 1000;
constexpr std::size_t kGroupEntries = 100'000;

/// Reads the files of one entry in [tool.setuptools.dynamic].
Status ReadDynamicList(const ProjectFiles& files, JsonView entry, Declared& declared,
                       Dependencies& into) {
  for (const std::string& name : entry["file"].Strings()) {
    const std::optional<std::string> path = ResolvePath(declared.folder, name);
    if (!path) return Error(Code::kBadInput, "{:.200} is outside the project", name);
    Declared listed = TRY(RequirementsFile::Read(files, *path)).declared;
    std::ranges::move(std::exchange(listed.base, {}), std::back_inserter(into));
    declared.Add(listed);
  }
  return Ok{};
}

Status ReadDynamic(const ProjectFiles& files, JsonView pyproject, Declared& declared) {
  const JsonView dynamic = pyproject["tool"]["setuptools"]["dynamic"];
  const JsonView poetry = pyproject["tool"]["poetry"];
  if (IsDynamic(pyproject, "dependencies") && !poetry["dependencies"]) {
    TRY(ReadDynamicList(files, dynamic["dependencies"], declared, declared.base));
  }
  if (!IsDynamic(pyproject, "optional-dependencies") || poetry["extras"]) return Ok{};
  for (const auto& [name, entry] : dynamic["optional-dependencies"].Members()) {
    TRY(ReadDynamicList(files, entry, declared, declared.extras[NormalizeName(name)]));
  }
  return Ok{};
}

using GroupIncludes = std::map<std::string, std::vector<std::string>>;

Status ReadGroup(const std::string& name, JsonView list, Declared& declared,
                 GroupIncludes& includes) {
  if (!list.IsArray()) return Error(Code::kBadInput, "not a list");
  Dependencies& group = declared.groups[name];
  for (const JsonView item : list.Items()) {
    if (const auto text = item.String()) {
      group.push_back(TRY(Dependency::Parse(*text, declared.folder)));
    } else if (const auto included = item["include-group"].String()) {
      includes[name].push_back(NormalizeName(*included));
    } else {
      return Error(Code::kBadInput, "an entry is neither a requirement nor an include-group");
    }
  }
  return Ok{};
}

/// `name` and the groups that it includes at any depth.
Result<Names> IncludedBy(const std::string& name, const GroupIncludes& includes,
                         const Declared& declared) {
  Names reached = {name};
  for (std::vector<std::string> pending = {name}; !pending.empty();) {
    const auto found = includes.find(pending.back());
    pending.pop_back();
    if (found == includes.end()) continue;
    for (const std::string& other : found->second) {
      if (other == name) return Error(Code::kBadInput, "group '{}' includes itself", name);
      if (!declared.groups.contains(other)) {
        return Error(Code::kBadInput, "group '{}' includes '{}', which does not exist",
                     found->first, other);
      }
      if (reached.insert(other).second) pending.push_back(other);
    }
  }
  return reached;
}

Status WriteOutIncludes(const GroupIncludes& includes, Declared& declared) {
  if (declared.groups.size() + declared.extras.size() > kGroupsInManifest) {
    return Error(Code::kBadInput, "more than the limit of {} groups and extras", kGroupsInManifest);
  }
  std::map<std::string, Dependencies> flat;
  std::size_t entries = 0;
  for (const auto& [name, unused] : declared.groups) {
    for (const std::string& part : TRY(IncludedBy(name, includes, declared))) {
      const Dependencies& more = declared.groups.at(part);
      entries += more.size();
      if (entries > kGroupEntries) {
        return Error(Code::kBadInput, "its groups pass the limit of {} entries", kGroupEntries);
      }
      flat[name].insert(flat[name].end(), more.begin(), more.end());
    }
  }
  declared.groups = std::move(flat);
  return Ok{};
}

Status ReadGroups(JsonView pyproject, Declared& declared) {
  GroupIncludes includes;
  for (const auto& [name, list] :
       TRY(EntriesIn(pyproject["dependency-groups"], "dependency-groups"))) {
    TRY(ReadGroup(NormalizeName(name), list, declared, includes)
            .While(fmt::format("dependency-groups.{}", name)));
  }
  if (const JsonView dev = pyproject["tool"]["uv"]["dev-dependencies"]) {
    TRY(ReadDependencyList(dev, "tool.uv.dev-dependencies", declared.folder,
                           declared.groups["dev"]));
  }
  Dependencies rye;
  TRY(ReadDependencyList(pyproject["tool"]["rye"]["dev-dependencies"], "tool.rye.dev-dependencies",
                         declared.folder, rye));
  if (!rye.empty()) std::ranges::move(rye, std::back_inserter(declared.groups["dev"]));
  for (const auto& [name, group] : pyproject["tool"]["poetry"]["group"].Members()) {
    for (const std::string& other : NamesIn(group["include-groups"])) {
      includes[NormalizeName(name)].push_back(other);
    }
  }
  return WriteOutIncludes(includes, declared);
}

Status ReadProjectTable(const Reading& reading, JsonView project, Declared& declared) {
  TRY(EntriesIn(project, "project"));
  TRY(ReadDependencyList(project["dependencies"], "project.dependencies", declared.folder,
                         declared.base));
  for (const auto& [name, list] :
       TRY(EntriesIn(project["optional-dependencies"], "project.optional-dependencies"))) {
    TRY(ReadDependencyList(list, fmt::format("project.optional-dependencies.{}", name),
                           declared.folder, declared.extras[NormalizeName(name)]));
  }
  const std::string range = project["requires-python"].Text();
  declared.python_demands.emplace_back("Python " + range,
                                       TRY(reading.PythonIsIn(range).While("requires-python")));
  return Ok{};
}

/// With no [build-system], uv installs no package, and other tools use setuptools.
void DecideOnPackage(const Reading& reading, JsonView pyproject, Declared& declared) {
  const bool has_commands = pyproject["project"]["scripts"] || pyproject["project"]["gui-scripts"];
  if (reading.project.lockfile != "uv.lock" && !pyproject["tool"]["uv"]) {
    if (has_commands || pyproject["tool"]["setuptools"]) declared.is_package = true;
  } else if (has_commands && declared.folder.empty()) {
    declared.ignored.push_back(declared.file + ": project.scripts, as it has no [build-system]");
  }
}

/// The lockfile says whose project it is, or else the tables. uv's own are read afterwards.
Status TakeToolDefaults(const Reading& reading, JsonView pyproject, Declared& declared) {
  const std::string& lockfile = reading.project.lockfile;
  const JsonView tool = pyproject["tool"];
  const bool goes_by_tables = !lockfile.ends_with(".lock") && !tool["uv"];
  if (reading.selection.is_for_installer) return Ok{};
  if (lockfile == "poetry.lock" || (goes_by_tables && tool["poetry"])) {
    TakePoetryDefaults(reading, pyproject, declared);
  } else if (lockfile == "pdm.lock" ||
             (goes_by_tables && (tool["pdm"]["dev-dependencies"] || tool["pdm"]["distribution"]))) {
    TRY(TakePdmDefaults(reading, declared));
  }
  return Ok{};
}

}  // namespace

bool ListsDependencies(JsonView pyproject) {
  const auto is_filled = [](JsonView list) {
    return list && !(list.IsArray() && list.Items().empty());
  };
  const auto has_filled = [&](JsonView table) {
    return std::ranges::any_of(table.Members(), [&](const auto& entry) {
      return entry.first != "python" && is_filled(entry.second);
    });
  };
  const JsonView uv = pyproject["tool"]["uv"];
  const JsonView poetry = pyproject["tool"]["poetry"];
  return is_filled(pyproject["project"]["dependencies"]) || IsDynamic(pyproject, "dependencies") ||
         has_filled(pyproject["project"]["optional-dependencies"]) ||
         has_filled(pyproject["dependency-groups"]) || is_filled(uv["dev-dependencies"]) ||
         is_filled(uv["workspace"]["members"]) || has_filled(poetry["dependencies"]) ||
         has_filled(poetry["dev-dependencies"]) || has_filled(poetry["group"]) ||
         has_filled(pyproject["tool"]["pdm"]["dev-dependencies"]);
}

bool DeclaresProject(JsonView pyproject) {
  return pyproject["project"] || pyproject["tool"]["poetry"] || pyproject["dependency-groups"] ||
         ListsDependencies(pyproject);
}

Status ReadDependencyList(JsonView list, std::string_view key, const std::string& folder,
                          Dependencies& into) {
  std::size_t number = 0;
  for (const std::string& text : TRY(StringsIn(list, key))) {
    ++number;
    into.push_back(
        TRY(Dependency::Parse(text, folder).While(fmt::format("{}: entry {}", key, number))));
  }
  return Ok{};
}

Result<PackageFolder> ReadPackageFolder(const Reading& reading, const std::string& folder) {
  const auto built = reading.built.find(folder);
  return PackageFolder::Read(reading.files, folder,
                             built == reading.built.end() ? "" : built->second);
}

Result<Declared> ReadPyproject(const Reading& reading, const std::string& folder,
                               const PackageFolder& package, JsonView root) {
  const JsonView pyproject = package.pyproject();
  Declared declared{.file = package.file, .folder = folder};
  const JsonView project = pyproject["project"];
  if (const JsonView name =
          project["name"] ? project["name"] : pyproject["tool"]["poetry"]["name"]) {
    declared.name = TRY(PackageId::Parse(kEcosystem, name.Text()).While("name")).name();
  }
  if (pyproject["build-system"]) declared.is_package = true;
  TRY(ReadProjectTable(reading, project, declared));
  TRY(ReadDynamic(reading.files, pyproject, declared));
  TRY(ReadPoetryTables(reading, pyproject, declared));
  TRY(ReadPdmTables(pyproject, declared));
  TRY(ReadGroups(pyproject, declared));
  TRY(TakeToolDefaults(reading, pyproject, declared));
  TRY(ReadUvTables(reading, pyproject, root, declared));
  if (declared.name.empty()) declared.is_package = false;
  if (!declared.is_package) DecideOnPackage(reading, pyproject, declared);
  if (declared.is_package != true && ComputesNeeds(pyproject)) {
    return Error(Code::kBadInput, "its dependencies are dynamic, but it has no build to tell them")
        .Hint("list them in [project] dependencies, or name a requirements file as the project");
  }
  if (declared.is_package != false) {
    declared.member = TRY(DescribeMember(reading.files, folder, declared.name, pyproject));
    declared.build = TRY(DescribeBuild(reading, package, folder, declared.member, root));
  }
  return declared;
}

}  // namespace tidegate::pypi::formats
