#include "resolver/project.h"

#include "core/conflict_markers.h"
#include "core/limits.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "resolver/npm/package_lock.h"
#include "resolver/npm/sources.h"

namespace tidegate {
namespace {

Result<Path> FindLockfile(const Path& folder) {
  // npm prefers the first of these too.
  for (const char* name : {"npm-shrinkwrap.json", "package-lock.json"}) {
    if (Exists(folder / name)) return folder / name;
  }
  return Error(Code::kBadInput, "{} has no package-lock.json", folder.string())
      .Hint("`npm install --package-lock-only --ignore-scripts` writes one");
}

void CollectAliases(JsonView overrides, std::set<std::string>& aliases) {
  for (const auto& [name, value] : overrides.Members()) {
    const Result<npm::Spec> spec = npm::Spec::Parse(value.Text());
    if (spec && !spec->alias_of.empty()) aliases.insert(spec->alias_of);
    CollectAliases(value, aliases);
  }
}

Status ReadOwnManifests(const Path& folder, npm::LockTree& tree) {
  for (auto& [path, entry] : tree.entries) {
    const Path file = folder / path / "package.json";
    if (entry.kind != npm::LockEntry::Kind::kProject || !Exists(file)) continue;
    const std::string text = TRY(ReadFile(file, limits::kManifestBytes));
    TRY(CheckNoConflictMarkers(text).While(file.string()).Hint("finish the merge"));
    const JsonDocument json =
        TRY(JsonDocument::Parse(text).While(file.string()).Hint("mend that line; save as UTF-8"));
    entry.manifest.dependencies =
        npm::Manifest::FromJson(json.root(), npm::ManifestOwner::kProject).dependencies;
    if (path.empty()) CollectAliases(json["overrides"], tree.override_aliases);
  }
  return Ok{};
}

}  // namespace

bool Project::HasLockfile(const Path& folder) {
  return static_cast<bool>(FindLockfile(folder));
}

Result<Project> Project::Load(const Path& location) {
  if (!Exists(location)) {
    return Error(Code::kBadInput, "{} does not exist", location.string())
        .Hint("name a project's folder, its package.json or its lockfile");
  }
  Project project;
  const bool is_folder = std::filesystem::is_directory(location);
  project.folder = is_folder ? location : location.parent_path();
  if (project.folder.empty()) project.folder = ".";
  project.lockfile = is_folder || location.filename() == "package.json"
                         ? TRY(FindLockfile(project.folder))
                         : location;

  const std::string text = TRY(ReadFile(project.lockfile, limits::kProjectFileBytes));
  project.tree = TRY(npm::ParsePackageLock(text)
                         .While(project.lockfile.string())
                         .Hint("restore the file, or have `npm install --package-lock-only` "
                               "write it again"));
  TRY(ReadOwnManifests(project.folder, project.tree));
  npm::MarkUrlDependencies(project.tree);
  project.settings = TRY(ProjectSettings::Load(project.folder));
  return project;
}

}  // namespace tidegate
