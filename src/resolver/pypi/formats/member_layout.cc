#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/pyproject.h"
#include "resolver/pypi/formats/python_source.h"

namespace tidegate::pypi::formats {
namespace {

/// The folders that build backends are told to take modules from, relative to the manifest.
std::vector<std::string> ConfiguredRoots(JsonView tool) {
  std::vector<std::string> roots;
  const auto add_parent = [&](std::string_view package) {
    while (package.ends_with('/')) package.remove_suffix(1);
    roots.emplace_back(ParentOf(package));
  };
  const JsonView hatch = tool["hatch"]["build"];
  const JsonView wheel = hatch["targets"]["wheel"];
  for (const JsonView setting :
       {tool["uv"]["build-backend"]["module-root"], tool["setuptools"]["packages"]["find"]["where"],
        tool["pdm"]["build"]["package-dir"], tool["maturin"]["python-source"], wheel["sources"],
        hatch["sources"]}) {
    for (const std::string& root : setting.Strings()) roots.push_back(root);
  }
  for (const JsonView setting :
       {wheel["packages"], hatch["packages"], tool["scikit-build"]["wheel"]["packages"]}) {
    for (const std::string& package : setting.Strings()) add_parent(package);
  }
  for (const auto& [package, folder] : tool["setuptools"]["package-dir"].Members()) {
    std::string root = folder.Text();
    for (std::size_t depth = Words(package, ".").size(); depth > 0; --depth) root = ParentOf(root);
    roots.push_back(root);
  }
  for (const JsonView package : tool["poetry"]["packages"].Items()) {
    roots.push_back(package["from"].Text());
  }
  return roots;
}

/// Whether modules are under src/, as every backend guesses when it is not told.
bool HasSrcLayout(const ProjectFiles& files, const std::string& folder, const std::string& name) {
  const auto has_file = [&](const std::string& path) {
    const auto text = files.read(JoinPath(folder, path), limits::kManifestBytes);
    return !text || text->has_value();
  };
  const std::string module = ReplaceAll(name, "-", "_");
  const std::vector<std::string> folders = files.list_folders(folder);
  return std::ranges::find(folders, "src") != folders.end() && !has_file(module + "/__init__.py") &&
         !has_file(module + ".py") &&
         (!has_file("src/__init__.py") || has_file("src/" + module + "/__init__.py"));
}

Result<std::string> EntryPointsText(JsonView pyproject) {
  const JsonView project = pyproject["project"];
  const JsonView poetry = pyproject["tool"]["poetry"];
  std::vector<std::pair<std::string_view, JsonView>> tables = {
      {"console_scripts", project["scripts"]},
      {"gui_scripts", project["gui-scripts"]},
      {"console_scripts", poetry["scripts"]}};
  for (const JsonView table : {project["entry-points"], poetry["plugins"]}) {
    for (const auto& group : table.Members()) tables.push_back(group);
  }
  std::map<std::string_view, std::map<std::string_view, std::string>> groups;
  for (const auto& [group, table] : tables) {
    for (const auto& [name, value] : table.Members()) {
      // Poetry's "file" scripts are copied, not generated, and stay in the project's source.
      if (value["type"].Text() == "file") continue;
      const std::string target =
          value.Text() + value["callable"].Text() + value["reference"].Text();
      if (target.empty() || name.empty() || name.starts_with('[') || Contains(name, "=") ||
          fmt::format("{}{}{}", group, name, target).find_first_of("\r\n") != std::string::npos) {
        return Error(Code::kBadInput, "the entry point '{:.100}' is malformed", name)
            .Hint(R"(write it as name = "module:function")");
      }
      groups[group].emplace(name, target);
    }
  }
  std::string text;
  for (const auto& [group, entries] : groups) {
    text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", group);
    for (const auto& [name, target] : entries) text += fmt::format("{} = {}\n", name, target);
  }
  return text;
}

/// A dynamic version that stands as a constant in the place that its backend is told to look.
std::optional<std::string> VersionInSource(const ProjectFiles& files, const std::string& folder,
                                           const Member& member, JsonView tool) {
  const auto text_of = [&](const std::string& base, const std::string& name) {
    const std::optional<std::string> path = ResolvePath(base, name);
    if (!path || name.empty()) return std::string();
    const auto text = files.read(*path, limits::kManifestBytes);
    return text ? text->value_or("") : "";
  };
  const JsonView source = tool["setuptools"]["dynamic"]["version"];
  for (const std::string& name : source["file"].Strings()) {
    if (const auto version = Version::Parse(Trim(text_of(folder, name))))
      return version->ToString();
  }
  std::string module =
      ReplaceAll(tool["flit"]["module"]["name"].String().value_or(member.name), "-", "_");
  std::vector<std::string> names = {"__version__", "VERSION", "version"};
  if (const std::string attribute = source["attr"].Text(); Contains(attribute, ".")) {
    module = attribute.substr(0, attribute.rfind('.'));
    names = {attribute.substr(module.size() + 1)};
  }
  std::vector<std::string> texts;
  for (const JsonView path : {tool["hatch"]["version"]["path"], tool["pdm"]["version"]["path"]}) {
    if (path) texts.push_back(text_of(folder, path.Text()));
  }
  for (const std::string& root : texts.empty() ? member.import_roots : std::vector<std::string>()) {
    for (const char* ending : {"/__init__.py", ".py"})
      texts.push_back(text_of(root, ReplaceAll(module, ".", "/") + ending));
  }
  const auto versions = VersionsAssignedIn(Join(texts, "\n"));
  const auto found =
      std::ranges::find_if(names, [&](auto& name) { return versions.contains(name); });
  return found == names.end() ? std::nullopt : std::optional(versions.at(*found));
}

}  // namespace

Result<Member> DescribeMember(const ProjectFiles& files, const std::string& folder,
                              const std::string& name, JsonView pyproject) {
  Member member{.name = name, .version = "0", .entry_points = TRY(EntryPointsText(pyproject))};
  for (const JsonView table : {pyproject["tool"]["poetry"], pyproject["project"]}) {
    if (!table["version"]) continue;
    const std::optional<Version> version = Version::Parse(table["version"].Text());
    if (!version)
      return Error(Code::kBadInput, "its version is not valid").Hint("write it as \"1.0\"");
    member.version = version->ToString();
  }
  std::vector<std::string> roots = ConfiguredRoots(pyproject["tool"]);
  if (roots.empty()) roots.emplace_back(HasSrcLayout(files, folder, name) ? "src" : "");
  Names paths;
  for (const std::string& root : roots) {
    const std::optional<std::string> path = ResolvePath(folder, root);
    if (!path || path->find_first_of("\r\n") != std::string::npos) {
      return Error(Code::kBadInput, "its modules' folder '{:.200}' is not in the project", root);
    }
    paths.insert(*path);
  }
  member.import_roots.assign(paths.begin(), paths.end());
  if (member.version == "0" && IsDynamic(pyproject, "version"))
    member.version = VersionInSource(files, folder, member, pyproject["tool"]).value_or("0");
  return member;
}

}  // namespace tidegate::pypi::formats
