#include "core/npm/install_path.h"

#include "core/tree_path.h"

namespace tidegate::npm {

std::optional<InstallPath> InstallPath::Parse(std::string_view path) {
  std::string_view folder = ParentOf(path);
  const bool is_scoped = BaseName(folder).starts_with('@');
  if (is_scoped) folder = ParentOf(folder);
  if (BaseName(folder) != "node_modules" || BaseName(path).starts_with('.') ||
      BaseName(path).starts_with('@')) {
    return std::nullopt;
  }
  return InstallPath{.owner = ParentOf(folder), .name = path.substr(folder.size() + 1)};
}

std::string PathInNodeModules(std::string_view owner, std::string_view name) {
  return JoinPath(JoinPath(owner, "node_modules"), name);
}

bool IsNestedInstallPath(std::string_view path) {
  const auto place = InstallPath::Parse(path);
  return place && (place->owner.empty() || IsNestedInstallPath(place->owner));
}

std::vector<std::string_view> LookupFolders(std::string_view path) {
  std::vector<std::string_view> folders = {path};
  while (!path.empty()) {
    const auto place = InstallPath::Parse(path);
    path = place ? place->owner : ParentOf(path);
    folders.push_back(path);
  }
  return folders;
}

}  // namespace tidegate::npm
