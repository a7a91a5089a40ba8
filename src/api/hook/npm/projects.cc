#include "api/hook/npm/projects.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/npm/lockfiles/declarations.h"
#include "resolver/npm/lockfiles/project.h"

namespace tidegate::hook {
namespace {

/// Its own first, then those that it takes pins from if it has none.
std::string_view LockfilesOf(std::string_view installer) {
  if (installer == "npm") return "npm-shrinkwrap.json package-lock.json yarn.lock";
  if (installer == "pnpm") return "pnpm-lock.yaml";
  if (installer == "bun") return "bun.lock bun.lockb package-lock.json yarn.lock pnpm-lock.yaml";
  return "yarn.lock";
}

bool IsCommandName(std::string_view name) {
  return !name.empty() && !name.starts_with('.') && IsAlphanumericOr(name, "._-");
}

NpmProject NpmProjectAt(const Path& root, const Path& nearest, std::string_view installer) {
  NpmProject project{root, root == nearest ? "" : nearest.lexically_relative(root).string()};
  const auto declared = npm::Declarations::Load(
      ProjectFiles::OnHost(root),
      installer == "pnpm" ? npm::LockFormat::kPnpm : npm::LockFormat::kYarnClassic);
  if (!declared) return project;
  for (const auto& [path, folder] : declared->members()) project.manifests[path] = folder.manifest;
  return project;
}

}  // namespace

std::optional<NpmProject> NpmProject::Find(const InstallFinder& finder,
                                           std::string_view installer) {
  const std::optional<Path> nearest = finder.FindAbove("package.json");
  if (!nearest) return std::nullopt;
  for (Path above = *nearest; above.has_relative_path();) {
    above = above.parent_path();
    NpmProject project = NpmProjectAt(above, *nearest, installer);
    if (project.manifests.contains(project.member)) return project;
  }
  return NpmProjectAt(*nearest, *nearest, installer);
}

bool NpmProject::UsesBerry(const InstallFinder& finder) const {
  const auto text = [&](const char* name) {
    const auto read = finder.files().ReadOutsideProject(root / name);
    return read ? (*read).value_or("") : "";
  };
  const Result<JsonDocument> manifest = JsonDocument::Parse(text("package.json"));
  const std::string manager = manifest ? (*manifest)["packageManager"].Text() : "";
  if (manager.starts_with("yarn@")) return !manager.starts_with("yarn@1.");
  return Contains(text("yarn.lock"), "\n__metadata:") || finder.files().Has(root / ".yarnrc.yml");
}

Result<Path> NpmProject::FileFor(const InstallFinder& finder, std::string_view installer) const {
  const ScriptFiles& files = finder.files();
  TRY(files.CheckIsSettled(root));
  Path file = root / "package.json";
  for (const std::string_view name : Words(LockfilesOf(installer))) {
    // A bare name in the script may stand for a lockfile that is not there yet.
    if (!files.IsRemoved(root / name)) TRY(files.CheckIsUntouched(root / name));
    std::error_code ignored;
    // Yarn asks for an empty one to mark a new project.
    if (!files.Has(root / name) || file_size(root / name, ignored) == 0) continue;
    file = root / name;
    break;
  }
  const std::string* written = files.WrittenTo(file);
  const auto lists = [&](const char* key) { return Contains(*written, key); };
  if (written != nullptr &&
      std::ranges::none_of(
          std::array{"ependencies", "overrides", "resolutions", "workspaces", "\\"}, lists)) {
    TRY(files.Read(file));
    return Path();
  }
  TRY(files.CheckIsUntouched(root / "package.json"));
  if (installer == "pnpm") TRY(files.CheckIsUntouched(root / "pnpm-workspace.yaml"));
  std::set<Path> members;
  for (const auto& [path, manifest] : manifests) {
    TRY(files.CheckIsUntouched(root / JoinPath(path, "package.json")));
    members.insert(root / path);
  }
  TRY(files.CheckGainsNoMember(root, members, "package.json"));
  return file;
}

std::vector<std::string> NpmProject::Members(const std::vector<std::string>& selectors) const {
  std::vector<std::string> selected;
  for (const auto& [path, manifest] : manifests) {
    for (const std::string& selector : selectors) {
      const Path folder = (Path(selector) / "").lexically_normal().parent_path();
      if (!path.empty() && (selector == "*" || selector == manifest.name || folder == path ||
                            folder == Path(path).parent_path())) {
        selected.push_back(path);
      }
    }
  }
  return selected;
}

std::vector<std::string> NpmProject::ListedNames() const {
  std::vector<std::string> names;
  if (!manifests.contains(member)) return names;
  for (const auto& [name, dependency] : manifests.at(member).dependencies) {
    if (!Contains(dependency.spec, ":")) names.push_back(name);
  }
  return names;
}

std::vector<std::string> DuplicatesIn(const Path& lockfile) {
  const Result<npm::Project> project = npm::Project::Load(lockfile);
  if (!project) return {};
  std::map<std::string, std::set<std::string>> versions;
  for (const auto& [path, entry] : project->tree.entries) {
    if (entry.kind == npm::LockEntry::Kind::kRegistry)
      versions[entry.manifest.name].insert(entry.manifest.version);
  }
  std::vector<std::string> names;
  for (const auto& [name, each] : versions) {
    if (each.size() > 1) names.push_back(name);
  }
  return names;
}

std::vector<std::string> CommandsIn(const Path& lockfile) {
  if (!IsAmong(lockfile.filename().string(), "package-lock.json npm-shrinkwrap.json")) return {};
  const Result<npm::Project> project = npm::Project::Load(lockfile);
  if (!project) return {};
  std::vector<std::string> commands;
  for (const auto& [path, entry] : project->tree.entries) {
    if (path != "node_modules/" + entry.manifest.name || entry.optional || entry.left_out) continue;
    for (const auto& [command, file] : entry.manifest.bins) {
      if (IsCommandName(command)) commands.push_back(command);
    }
  }
  return commands;
}

void NoteRemovedPackage(InstallFinder& finder, const Path& root, const std::string& name) {
  const Path modules = root / "node_modules";
  const auto text = finder.files().ReadOutsideProject(modules / name / "package.json");
  const Result<JsonDocument> json = JsonDocument::Parse(text ? (*text).value_or("") : "");
  if (json) {
    for (const auto& [command, file] : npm::Manifest::FromJson(json->root()).bins)
      finder.files().Remove(modules / ".bin" / command);
  }
  finder.files().Remove(modules / name);
}

bool IsInstalledCommand(const InstallFinder& finder, const std::string& command) {
  if (command.starts_with('@') && std::ranges::count(command, '@') == 1 &&
      !Contains(command, "..")) {
    return finder.FindAbove(Path("node_modules") / command / "package.json").has_value();
  }
  if (!IsCommandName(command)) return false;
  const std::optional<Path> project = finder.FindAbove("package.json");
  return finder.FindAbove(Path("node_modules/.bin") / command).has_value() ||
         (project && finder.files().WrittenTo(*project / "node_modules" / command /
                                              "package.json") != nullptr);
}

}  // namespace tidegate::hook
