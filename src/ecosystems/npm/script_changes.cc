#include "ecosystems/npm/script_changes.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "gate/known_paths.h"

namespace tidegate::npm {
namespace {

/// A link may only climb first and then descend: after a name that may itself be a link, ".." could
/// end up anywhere. In the project it may lead anywhere in node_modules, and in the home only to
/// what lies in `place`.
bool IsSafeLink(const Change& link, std::string_view place) {
  const std::optional<std::string> reached = ResolvePath(ParentOf(link.path), link.link_target);
  const std::vector<std::string_view> names = Words(link.link_target, "/");
  if (!reached ||
      !std::ranges::is_partitioned(names, [](auto name) { return name == ".." || name == "."; }))
    return false;
  return link.path.starts_with("~/") ? IsWithin(*reached, place)
                                     : Contains("/" + *reached + "/", "/node_modules/");
}

FileTree LeafOf(const Change& change) {
  return change.kind == Change::Kind::kSymlink
             ? FileTree::Symlink(change.link_target)
             : FileTree::File(change.content, change.executable ? 0755 : 0644);
}

bool IsLeaf(const Change& change) {
  return change.kind == Change::Kind::kFile || change.kind == Change::Kind::kSymlink;
}

void ApplyInProject(const Change& change, FileTree& project) {
  if (IsLeaf(change)) return project.Put(change.path, LeafOf(change));
  if (change.kind == Change::Kind::kRemoved) return project.Remove(change.path);
  project.MakeDirectory(change.path);
}

bool IsOwnFile(const std::string& file, const std::string& package) {
  return file != package && IsWithin(file, package) &&
         !IsWithin(file, JoinPath(package, "node_modules"));
}

std::string AsSeenFrom(const std::string& package, const std::string& file) {
  return file.starts_with("~/") ? file : RelativePath(package, file);
}

}  // namespace

std::vector<std::string> ScriptChanges::WatchedFor(const std::string& path,
                                                   const Release& release) const {
  std::vector<std::string> places = policy_.GrantedPaths(release);
  places.insert(places.end(), {path, "~/.cache"});
  for (const std::string& name : PlaceNamesOf(release.package))
    places.push_back("node_modules/." + name);
  return places;
}

bool ScriptChanges::Owns(const ScriptOwner& owner, std::string_view place) const {
  const PackageId& package = owner.release.package;
  // A bundled package has whatever name its carrier gave it.
  if (owner.release != owner.archive.release() || !IsPlaceOf(package, place)) return false;
  // "tool" and "@tool" may have different publishers.
  const std::string_view stem = Cut(package.name(), "/").first;
  return IsListedPlace(place) || std::ranges::none_of(installation_.packages, [&](auto& entry) {
           const PackageId& other = entry.second.release.package;
           return Cut(other.name(), "/").first != stem && IsPlaceOf(other, place);
         });
}

bool ScriptChanges::KeepOutside(const std::string& path, const Change& change) {
  NodeModules& modules = installation_.modules;
  const std::string& name = installation_.packages.at(path).release.package.name();
  // Another copy of the package has left it already.
  if (const auto same = left_by_.find(change.path); same != left_by_.end())
    return same->second == name;
  const auto below = left_by_.lower_bound(change.path + "/");
  if (below != left_by_.end() && IsWithin(below->first, change.path)) return false;
  for (std::string_view above = change.path; !above.empty(); above = ParentOf(above)) {
    if (left_by_.contains(above)) return false;
  }
  left_by_.emplace(change.path, name);
  modules.LeaveOutside(path, PathInImage(change.path), LeafOf(change));
  return true;
}

void ScriptChanges::Apply(const std::string& path, const ScriptOwner& owner,
                          const ScriptResult& result, ScriptFacts& run) {
  const std::vector<std::string> granted = policy_.GrantedPaths(owner.release);
  // What a script can make again by itself is only a cache, and would only make images differ.
  const bool has_downloaded =
      result.outcome.behaviour && !result.outcome.behaviour->downloads.empty();
  std::map<std::string_view, bool> is_owned;
  std::set<std::string> dropped;
  for (const Change& change : result.changes) {
    const bool is_in_home = change.path.starts_with("~/");
    const auto grant = std::ranges::find_if(
        granted, [&](const std::string& place) { return IsWithin(change.path, place); });
    const bool is_granted = grant != granted.end();
    const bool is_own = IsOwnFile(change.path, path);
    const std::string_view place = is_granted ? std::string_view(*grant) : PlaceOf(change.path);
    if (!is_own && place.empty()) continue;

    if (change.kind == Change::Kind::kSymlink && !IsSafeLink(change, place)) {
      run.dropped_links.push_back(AsSeenFrom(path, change.path));
    } else if (is_own || (is_granted && !is_in_home)) {
      ApplyInProject(change, installation_.modules.FolderOf(""));
    } else if (IsLeaf(change)) {
      if (!is_owned.contains(place))
        is_owned[place] = is_granted || ((has_downloaded || !is_in_home) && Owns(owner, place));
      if (!is_owned[place] || !KeepOutside(path, change)) dropped.emplace(place);
    }
  }
  run.dropped_places = {dropped.begin(), dropped.end()};
}

}  // namespace tidegate::npm
