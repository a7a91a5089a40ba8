#include "resolver/npm/pinned_sources.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/npm/spec.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

/// What follows "#": a commit, a folder as "path:/a", or berry's "commit=".
struct SourceFragment {
  explicit SourceFragment(std::string_view text) {
    for (const std::string_view group : Split(text, "::")) {
      for (std::string_view part : Words(group, "&")) {
        if (Consume(part, "path:")) {
          folder = part;
        } else if (Consume(part, "commit=") || Consume(part, "commit:") || !Contains(part, "=")) {
          commit = part;
        } else {
          has_more = true;
        }
      }
    }
  }

  std::string_view commit;
  std::string_view folder;
  /// Such as a member of the repository's workspace, which only its own tool can pack.
  bool has_more = false;
};

/// Tools lock a commit on the large forges as its tarball, which nothing ties to the commit.
std::optional<PinnedSource> CommitOfTarball(std::string_view url, std::string_view folder) {
  const std::vector<std::string_view> parts = Words(url, "/");
  const auto commit = [&](std::string_view forge, std::string_view name) {
    return PinnedSource::OfRepository(fmt::format("{}:{}/{}", forge, parts[2], parts[3]),
                                      Cut(name, ".").first, folder);
  };
  if (parts.size() == 6 && parts[1] == "codeload.github.com" && parts[4] == "tar.gz")
    return commit("github", parts[5]);
  if (parts.size() == 6 && parts[1] == "bitbucket.org" && parts[4] == "get")
    return commit("bitbucket", parts[5]);
  if (parts.size() == 8 && parts[1] == "gitlab.com" && parts[5] == "archive")
    return commit("gitlab", parts[6]);
  return std::nullopt;
}

}  // namespace

std::optional<PinnedSource> PinnedSourceOf(const LockEntry& entry) {
  if (entry.kind != LockEntry::Kind::kForeign || !entry.origin.CanBePinned()) return std::nullopt;
  const auto [address, rest] = Cut(entry.resolved, "#");
  const SourceFragment fragment(rest);
  if (fragment.has_more) return std::nullopt;
  if (auto source = CommitOfTarball(address, fragment.folder)) return source;
  if (entry.origin.kind == ForeignOrigin::Kind::kGit || address.ends_with(".git"))
    return PinnedSource::OfRepository(address, fragment.commit, fragment.folder);
  const std::optional<Integrity> integrity = Integrity::Parse(entry.integrity);
  if (!integrity || !fragment.folder.empty()) return std::nullopt;
  return PinnedSource::OfArchive(address, *integrity);
}

void CompleteCommits(LockTree& tree) {
  for (const auto& [path, dependant] : tree.entries) {
    for (const auto& [name, dependency] : dependant.manifest.dependencies) {
      const std::string_view asked = Cut(dependency.spec, "#").second;
      if (!Hash::FromHex(HashAlgorithm::kSha1, asked)) continue;
      LockEntry& entry = tree.entries.find(tree.Resolve(path, name))->second;
      const std::string_view locked = Cut(entry.resolved, "#").second;
      if (entry.kind == LockEntry::Kind::kForeign && !locked.empty() && asked.starts_with(locked))
        entry.resolved += asked.substr(locked.size());
    }
  }
}

PathSet FindUnaskedSources(const LockTree& tree, const PathSet& paths) {
  PathSet unasked;
  const auto is_foreign = [](const auto& each) {
    return each.second.kind == LockEntry::Kind::kForeign;
  };
  if (std::ranges::none_of(tree.entries, is_foreign)) return unasked;
  PathSet asked;
  for (const std::string& path : paths) {
    const LockEntry& dependant = tree.entries.at(path);
    for (const Edge& edge : tree.EdgesFrom(path)) {
      if (edge.to.empty() || !PinnedSourceOf(tree.entries.find(edge.to)->second)) continue;
      const Result<Spec> spec = Spec::Parse(edge.dependency->spec);
      // pnpm records no package's specs, so those are known only once it has been read.
      const bool is_unknown = dependant.kind == LockEntry::Kind::kForeign && !dependant.is_read;
      if (!spec || !spec->IsFromRegistry() || is_unknown || tree.has_rewritten_manifests ||
          tree.overrides.contains(edge.name)) {
        asked.emplace(edge.to);
      } else {
        unasked.emplace(edge.to);
      }
    }
  }
  std::erase_if(unasked, [&](const std::string& path) { return asked.contains(path); });
  return unasked;
}

}  // namespace tidegate::npm
