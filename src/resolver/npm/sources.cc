#include "resolver/npm/sources.h"

#include <algorithm>
#include <array>

#include "core/npm/spec.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {

void MarkUrlDependencies(LockTree& tree) {
  for (const auto& [path, dependant] : tree.entries) {
    for (const auto& [name, dependency] : dependant.manifest.dependencies) {
      if (dependency.spec.find_first_of(":/") == std::string::npos) continue;
      const Result<Spec> spec = Spec::Parse(dependency.spec);
      if (!spec || (spec->kind != Spec::Kind::kUrl && spec->kind != Spec::Kind::kGit)) continue;
      LockEntry& entry = tree.entries.find(tree.Resolve(path, name))->second;
      // An override can put a registry release in place of a package's URL, but not the project's.
      const bool is_overridden =
          dependant.kind != LockEntry::Kind::kProject && entry.resolved != dependency.spec;
      if (entry.kind != LockEntry::Kind::kRegistry || is_overridden) continue;
      entry.kind = LockEntry::Kind::kForeign;
      entry.origin = OriginOf(*spec);
      entry.resolved = dependency.spec;
    }
  }
}

bool UrlNamesRelease(std::string_view url, std::string_view name, std::string_view version) {
  const std::string path = PercentDecoded(url.substr(0, url.find_first_of("?#")));
  const auto ends_with = [&](std::string_view whole, const std::string& tail) {
    // "@evil/a/-/a-1.0.0.tgz" must not pass for the unscoped a.
    return whole.ends_with(tail) &&
           !BaseName(whole.substr(0, whole.size() - tail.size())).starts_with('@');
  };
  for (const std::string_view file : {BaseName(name), name}) {
    // As npm and Artifactory write it, and as cnpm does.
    for (const std::string_view folder : {"-", "download"}) {
      if (ends_with(path, fmt::format("/{}/{}/{}-{}.tgz", name, folder, file, version)))
        return true;
    }
    // As Gitea does.
    if (ends_with(path, fmt::format("/{0}/-/{1}/{2}-{1}.tgz", name, version, file))) return true;
  }
  // As JSR does.
  if (name.starts_with("@jsr/") && path.ends_with(fmt::format("/{}/{}.tgz", name, version)))
    return true;
  // As GitHub Packages does, with a hash for a file name.
  return ends_with(ParentOf(path), fmt::format("/download/{}/{}", name, version));
}

bool IsPlainDownload(std::string_view url) {
  // URL parsers differ on these.
  const auto is_odd = [](char c) { return c <= ' ' || c > '~' || c == '\\'; };
  std::string_view rest = url;
  if (std::ranges::any_of(url, is_odd) ||
      !(Consume(rest, "https://") || Consume(rest, "http://")) || url.ends_with(".git") ||
      Contains(url, ".git#")) {
    return false;
  }
  const std::string_view authority = TakeUntil(rest, "/?#");
  const std::string spelled =
      ToLower(PercentDecoded(Cut(authority.substr(authority.rfind('@') + 1), ":").first));
  std::string_view host = spelled;
  Consume(host, "www.");
  // GitLab's package registry shares the forge's host, and npm tells it by this step.
  if (host == "gitlab.com") {
    return Contains(Cut(Cut(rest, "#").first, "?").first, "/-/") &&
           !Contains(PercentDecoded(rest), "..");
  }
  constexpr std::array kForges = {"github.com", "gist.github.com", "bitbucket.org", "bitbucket.com",
                                  "git.sr.ht"};
  return !host.empty() && std::ranges::none_of(host, is_odd) &&
         std::ranges::count(kForges, host) == 0;
}

PathSet FindSwappedPackages(const LockTree& tree, const PathSet& paths) {
  PathSet swapped;
  // The project may alias a name on purpose, and its packages then share that copy.
  PathSet chosen_by_project;
  // But a member's alias never answers the root.
  PathSet imposed_on_root;
  for (const std::string& path : paths) {
    const bool is_project = tree.entries.at(path).kind == LockEntry::Kind::kProject;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      const LockEntry* entry = tree.Follow(edge.to);
      if (!entry || entry->kind != LockEntry::Kind::kRegistry || !paths.contains(edge.to)) continue;
      const std::string& held = entry->manifest.name;
      if (held == PackageBehind(edge.name, edge.dependency->spec)) {
        if (is_project) chosen_by_project.emplace(edge.to);
      } else if (!tree.OverridesWithAlias(edge.name, held)) {
        (path.empty() && !edge.dependency->IsPeer() ? imposed_on_root : swapped).emplace(edge.to);
      }
    }
  }
  std::erase_if(swapped, [&](auto& path) { return chosen_by_project.contains(path); });
  swapped.merge(imposed_on_root);
  return swapped;
}

}  // namespace tidegate::npm
