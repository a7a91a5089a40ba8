#include "workflow/npm/script_changes.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

/// A link may lead anywhere in node_modules, but only by climbing first and then descending: after
/// a name that may itself be a link, ".." could end up anywhere.
bool StaysInNodeModules(const std::string& link, const std::string& target) {
  const std::optional<std::string> reached = ResolvePath(ParentOf(link), target);
  const std::vector<std::string_view> names = Words(target, "/");
  return reached && Contains("/" + *reached + "/", "/node_modules/") &&
         std::ranges::is_partitioned(names, [](auto name) { return name == ".." || name == "."; });
}

}  // namespace

std::vector<std::string> ApplyScriptChanges(const std::vector<Change>& changes,
                                            const std::string& path,
                                            const std::vector<std::string>& granted,
                                            FileTree& project) {
  std::vector<std::string> dropped;
  for (const Change& change : changes) {
    // An honest guest reports nothing else, but the guest is not trusted.
    const bool is_own = change.path != path && IsWithin(change.path, path) &&
                        !IsWithin(change.path, JoinPath(path, "node_modules"));
    if (!is_own &&
        std::ranges::none_of(granted, [&](auto& place) { return IsWithin(change.path, place); }))
      continue;
    switch (change.kind) {
      case Change::Kind::kRemoved:
        project.Remove(change.path);
        break;
      case Change::Kind::kDirectory:
        project.MakeDirectory(change.path);
        break;
      case Change::Kind::kFile:
        project.Put(change.path, FileTree::File(change.content, change.executable ? 0755 : 0644));
        break;
      case Change::Kind::kSymlink:
        if (StaysInNodeModules(change.path, change.link_target)) {
          project.Put(change.path, FileTree::Symlink(change.link_target));
        } else {
          dropped.push_back(change.path);
        }
        break;
    }
  }
  return dropped;
}

}  // namespace tidegate::npm
