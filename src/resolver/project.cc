#include "resolver/project.h"

#include "core/limits.h"
#include "core/npm/spec.h"
#include "resolver/npm/groups.h"
#include "resolver/npm/package_lock.h"
#include "resolver/npm/sources.h"
#include "resolver/npm/workspace.h"

namespace tidegate {
namespace {

void NoteOverrides(JsonView overrides, npm::LockTree& tree) {
  for (const auto& [key, value] : overrides.Members()) {
    tree.overridden_names.insert(npm::NamedSpec::Split(key).name);
    const Result<npm::Spec> spec = npm::Spec::Parse(value.Text());
    if (spec && !spec->alias_of.empty()) tree.override_aliases.insert(spec->alias_of);
    NoteOverrides(value, tree);
  }
}

Status ReadOwnManifests(const ProjectFiles& files, npm::LockTree& tree) {
  bool lockfile_is_stale = false;
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind != npm::LockEntry::Kind::kProject) continue;
    const std::optional<npm::ProjectFolder> folder = TRY(npm::ProjectFolder::Load(files, path));
    if (!folder) continue;
    lockfile_is_stale =
        lockfile_is_stale || folder->manifest.dependencies != entry.manifest.dependencies;
    entry.manifest.dependencies = folder->manifest.dependencies;
    if (path.empty()) NoteOverrides(folder->json["overrides"], tree);
  }
  // A dependency may have moved to another section since the lockfile was written.
  if (lockfile_is_stale) npm::ComputeGroups(tree);
  return Ok{};
}

}  // namespace

Result<Project> Project::Load(const Path& location) {
  if (!Exists(location)) {
    return Error(Code::kBadInput, "{} does not exist", location.string())
        .Hint("name a project's folder, its package.json or its lockfile");
  }
  if (std::filesystem::is_directory(location)) return Load(ProjectFiles::OnHost(location), "");
  const std::string name = location.filename();
  return Load(ProjectFiles::OnHost(location.has_parent_path() ? location.parent_path() : "."),
              name == "package.json" ? "" : name);
}

Result<Project> Project::Load(const ProjectFiles& files, const std::string& lockfile_name) {
  // npm prefers the first of these too.
  std::vector<std::string> names = {"npm-shrinkwrap.json", "package-lock.json"};
  if (!lockfile_name.empty()) names = {lockfile_name};
  for (const std::string& name : names) {
    const std::optional<std::string> text = TRY(files.read(name, limits::kProjectFileBytes));
    if (!text) continue;
    Project project{.folder = files.folder, .lockfile = files.NameOf(name)};
    project.tree = TRY(
        npm::ParsePackageLock(*text)
            .While(project.lockfile.string())
            .Hint("restore the file, or have `npm install --package-lock-only` write it again"));
    TRY(ReadOwnManifests(files, project.tree));
    npm::MarkUrlDependencies(project.tree);
    project.settings = TRY(ProjectSettings::Load(files));
    return project;
  }
  return Error(Code::kNotFound, "{} has no package-lock.json", files.folder.string())
      .Hint("`npm install --package-lock-only --ignore-scripts` writes one");
}

}  // namespace tidegate
