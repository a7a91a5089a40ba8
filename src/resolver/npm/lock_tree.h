#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "core/foreign_origin.h"
#include "core/npm/manifest.h"
#include "resolver/npm/patch.h"

namespace tidegate::npm {

enum class LockFormat : std::uint8_t {
  kPackageLock,
  kPackageLock1,
  kPnpm,
  kYarnClassic,
  kYarnBerry,
  kBun,
};

constexpr bool IsNpmFormat(LockFormat format) {
  return format == LockFormat::kPackageLock || format == LockFormat::kPackageLock1;
}

/// Whether entries state their os and cpu.
constexpr bool RecordsPlatforms(LockFormat format) {
  return format != LockFormat::kPackageLock1 && format != LockFormat::kYarnClassic;
}

/// Whether the packages that arrive inside another's archive have entries that say so.
constexpr bool RecordsBundles(LockFormat format) {
  return IsNpmFormat(format) || format == LockFormat::kBun;
}

/// The command that brings such a lockfile up to date.
std::string_view UpdateCommand(LockFormat format);
/// The next step for an entry that has no usable hash.
std::string MissingHashHint(LockFormat format);

class LockGraph;

/// One folder of a node_modules tree, as a lockfile states it. None of it is trusted yet.
struct LockEntry {
  enum class Kind : std::uint8_t {
    kProject,   ///< The root, or a workspace member or other folder of the project.
    kLink,      ///< A symbolic link to another entry.
    kCopy,      ///< A folder of the project, installed as a package is so that it finds its peers.
    kRegistry,  ///< A release from the approved registry.
    kBundled,   ///< Arrives inside another package's archive.
    kForeign,   ///< From git, a URL, a local archive or outside the project.
  };

  /// Whether its package.json is a file of the project.
  bool IsOwn() const { return kind == Kind::kProject || kind == Kind::kCopy; }

  Kind kind = Kind::kRegistry;
  /// The name is the real one, which for an alias is not the folder's.
  Manifest manifest;
  /// A link's target, a copy's folder, or where the lockfile says the package came from. Fetched
  /// only for Kind::kForeign, once a reviewer has approved that.
  std::string resolved;
  /// Where the lockfile's own tool would fetch it, in a format that says so apart from `resolved`.
  std::string tool_url;
  std::string integrity;
  /// For Kind::kForeign.
  ForeignOrigin origin;
  /// The project's patches that the entry itself names, in order.
  std::vector<std::string> patch_files;

  bool dev = false;
  bool optional = false;
  /// Needed unless both of those are left out.
  bool dev_optional = false;
  bool peer = false;
  /// For Kind::kForeign: whether its source was approved, and its archive has told what it needs.
  bool is_read = false;
  bool has_shrinkwrap = false;
  /// Whether it lies in a package that has a shrinkwrap of its own.
  bool from_shrinkwrap = false;
  /// Listed, but not to be installed: nothing leads to it, or it is optional and cannot be had.
  bool left_out = false;
  /// The names of the dependencies that only the lockfile lists, and no manifest bears out.
  std::set<std::string, std::less<>> doubted;
  /// For a link where the lockfile's tool makes a copy: the peers that the copy would share with
  /// its dependant.
  std::vector<std::string> shared_peers;
};

/// Dependencies that the project adds to some releases of a package.
struct PackageExtension {
  std::string range;
  std::map<std::string, Dependency> dependencies;
};

using PathSet = std::set<std::string, std::less<>>;

struct Edge {
  /// As the dependant spells it.
  std::string_view name;
  const Dependency* dependency;
  /// The entry that Node finds for it; empty if there is none.
  std::string_view to;
};

/// A pinned node_modules tree, whichever lockfile it came from.
struct LockTree {
  /// The path at which Node, starting at `from`, finds `name`; empty if nowhere.
  std::string_view Resolve(std::string_view from, std::string_view name) const;
  std::vector<Edge> EdgesFrom(std::string_view path) const;

  /// The entry at `path`, or at the end of the links from there; null if they lead to none.
  const LockEntry* Follow(std::string_view path) const;

  /// For each entry that the project can reach without passing through `avoided` or along an edge
  /// that `skips`, the entry before it on a shortest way there. The project's own folders have
  /// themselves.
  std::map<std::string_view, std::string_view> Predecessors(
      const PathSet& avoided = {}, const std::function<bool(const Dependency&)>& skips = {}) const;
  /// Whether an override installs `package` under another `name`.
  bool OverridesWithAlias(std::string_view name, std::string_view package) const;
  /// Names what would be installed where, whatever the lockfile's spacing or mirror.
  Digest Fingerprint() const;

  /// By clean path from the project's folder; the root's is empty.
  std::map<std::string, LockEntry, std::less<>> entries;
  /// What is no part of the tree, though the lockfile's own tool may install it. By path, where it
  /// has one.
  std::multimap<std::string, LockEntry> extraneous;
  /// By the name of the package that they extend.
  std::multimap<std::string, PackageExtension> extensions;
  /// By name, each spec that the project's overrides may put in place of what a dependant asks for.
  std::multimap<std::string, std::string, std::less<>> overrides;
  std::vector<Patch> patches;

  LockFormat format = LockFormat::kPackageLock;
  /// Where the lockfile does not match the project's own files. Such a tree is not built.
  std::vector<std::string> disagreements;
  /// Whether a hook of the project's changed what packages depend on, as a pnpmfile can.
  bool has_rewritten_manifests = false;
  /// From tidegate.lock, by "name@version", for a format that has no hashes of archives.
  std::map<std::string, std::string> borrowed_hashes;
  /// Kept for a format that records no peers, to be laid out again once they are known.
  std::shared_ptr<const LockGraph> graph;
};

/// Works out each entry's dev, optional and peer flags from the edges that lead to it. An entry is
/// "dev" if every way from the project to it takes a development dependency, and so on.
void ComputeGroups(LockTree& tree);

}  // namespace tidegate::npm
