#include "workflow/trust/naming_files.h"

#include <filesystem>
#include <system_error>

#include "core/debian/traits.h"
#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "resolver/npm/lockfiles/project.h"

namespace tidegate::trust {

std::optional<NamingFile> ReadNamingFile(const Path& path, std::optional<Ecosystem> ecosystem) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  Result<std::string> text = ReadFile(path, limits::kProjectFileBytes);
  if (!text) return std::nullopt;
  const Path absolute = std::filesystem::absolute(path, ignored).lexically_normal();
  const Path relative = absolute.lexically_relative(std::filesystem::current_path(ignored));
  const bool is_below = !relative.empty() && *relative.begin() != "..";
  return NamingFile{is_below ? relative : absolute, *std::move(text), ecosystem};
}

std::vector<NamingFile> NamingFilesOf(const PackageSource& source) {
  std::vector<NamingFile> files;
  const Result<ProjectLocation> location = ProjectLocation::Of(source.project, source.is_confined);
  if (!source.specs.empty() || !location) return files;
  const auto add = [&](const std::string& name, Ecosystem ecosystem) {
    if (auto file = ReadNamingFile(location->files.folder / name, ecosystem))
      files.push_back(*std::move(file));
  };
  if (location->HasNpm()) {
    if (!location->file.empty() && location->file != "package.json") {
      add(location->file, npm::kEcosystem);
    } else if (const Result<std::string> lockfile = npm::FindLockfile(location->files)) {
      add(*lockfile, npm::kEcosystem);
    }
    add("package.json", npm::kEcosystem);
  }
  const auto loaded = location->LoadPython(source.selection);
  if (const std::optional<pypi::PythonProject> python = loaded ? *loaded : std::nullopt) {
    add(python->lockfile, pypi::kEcosystem);
    add(python->manifest, pypi::kEcosystem);
  }
  add("tidegate.lock", debian::kEcosystem);
  add("tidegate.toml", debian::kEcosystem);
  return files;
}

}  // namespace tidegate::trust
