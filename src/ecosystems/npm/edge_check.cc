#include "ecosystems/npm/edge_check.h"

#include "core/npm/install_path.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "resolver/npm/selection.h"

namespace tidegate::npm {
namespace {

/// The package in whose archive the manifest of the entry at `path` is.
std::string_view CarrierOf(const LockTree& tree, std::string_view path) {
  for (const std::string_view folder : LookupFolders(path)) {
    const auto entry = tree.entries.find(folder);
    if (entry != tree.entries.end() && entry->second.kind != LockEntry::Kind::kBundled)
      return entry->first;
  }
  return {};
}

/// The packages whose archives could show that one of `unneeded` is needed after all.
PathSet FindClaimants(const LockTree& tree, const PathSet& selected, const PathSet& unneeded) {
  PathSet claimants;
  for (const std::string& path : selected) {
    const LockEntry& entry = tree.entries.at(path);
    for (const std::string& name : entry.doubted) {
      if (unneeded.contains(tree.Resolve(path, name))) claimants.emplace(CarrierOf(tree, path));
    }
    if (!entry.from_shrinkwrap || !unneeded.contains(path)) continue;
    for (const std::string_view folder : LookupFolders(path)) {
      const auto above = tree.entries.find(folder);
      if (above != tree.entries.end() && above->second.has_shrinkwrap) claimants.emplace(folder);
    }
  }
  std::erase_if(claimants, [&](const std::string& path) { return unneeded.contains(path); });
  return claimants;
}

void ConfirmFromArchive(const std::string& path, const ArchiveManifests& archive, LockTree& tree,
                        PathSet& shrinkwrapped) {
  for (const auto& [inner, package] : archive.packages) {
    const auto entry = tree.entries.find(JoinPath(path, inner));
    if (entry != tree.entries.end() && CarrierOf(tree, entry->first) == path) {
      ConfirmDeclared(tree, package.manifest.dependencies, entry->second);
    }
  }
  for (const auto& [inner, pinned] : archive.shrinkwrap) {
    const auto entry = tree.entries.find(JoinPath(path, inner));
    if (entry != tree.entries.end() && entry->second.manifest.name == pinned.manifest.name &&
        entry->second.manifest.version == pinned.manifest.version) {
      shrinkwrapped.insert(entry->first);
    }
  }
}

}  // namespace

PathSet SettleEdges(Context& context, LockTree& tree, const PathSet& selected, Omit omit,
                    const AllowedReleases& allowed, Report& report) {
  PathSet opened;
  PathSet shrinkwrapped;
  while (true) {
    PathSet unneeded = FindUnneeded(tree, selected, omit, shrinkwrapped);
    std::vector<std::string> paths;
    std::vector<ArchiveToRead> archives;
    if (!unneeded.empty()) {
      const auto releases = allowed(unneeded);
      for (const std::string& path : FindClaimants(tree, selected, unneeded)) {
        const auto release = releases.find(path);
        if (release == releases.end() || !opened.insert(path).second) continue;
        paths.push_back(path);
        archives.emplace_back(release->second).has_shrinkwrap =
            tree.entries.at(path).has_shrinkwrap;
      }
    }
    if (archives.empty()) {
      DropFalseEdges(unneeded, tree);
      return unneeded;
    }
    const std::vector<ArchiveManifests> read = ReadArchiveManifests(context, archives, report);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      ConfirmFromArchive(paths[i], read[i], tree, shrinkwrapped);
    }
  }
}

}  // namespace tidegate::npm
