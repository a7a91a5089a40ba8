#include "resolver/npm/lockfiles/project.h"

#include "core/limits.h"
#include "resolver/npm/lockfiles/lockfile.h"
#include "resolver/runtime_lock.h"

namespace tidegate::npm {
namespace {

Result<BorrowedHashes> LoadBorrowedHashes(const ProjectFiles& files) {
  const std::optional<std::string> text = TRY(files.read("tidegate.lock", limits::kManifestBytes));
  if (!text) return BorrowedHashes();
  return RuntimeLock::ParseBorrowedHashes(*text).While(files.NameOf("tidegate.lock"));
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
  const std::string name = lockfile_name.empty() ? TRY(FindLockfile(files)) : lockfile_name;
  const std::optional<std::string> text = TRY(files.read(name, limits::kProjectFileBytes));
  if (!text) {
    return Error(Code::kNotFound, "{} has no {}", files.folder.string(), name)
        .Hint("name a project's folder, its package.json or its lockfile");
  }
  Project project{.folder = files.folder, .lockfile = files.NameOf(name)};
  project.tree = TRY(ReadLockfile(files, name, *text));
  if (project.tree.format == LockFormat::kYarnBerry) {
    project.tree.borrowed_hashes = TRY(LoadBorrowedHashes(files));
  }
  project.settings = TRY(ProjectSettings::Load(files));
  return project;
}

}  // namespace tidegate::npm
