#include "resolver/npm/sources.h"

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
      entry.origin = spec->kind == Spec::Kind::kUrl ? "a URL dependency" : "a git dependency";
      entry.resolved = dependency.spec;
    }
  }
}

bool UrlNamesRelease(std::string_view url, std::string_view name, std::string_view version) {
  std::string path(url.substr(0, url.find_first_of("?#")));
  for (const auto& [escape, text] :
       {std::pair("%2f", "/"), {"%2F", "/"}, {"%40", "@"}, {"%2B", "+"}, {"%2b", "+"}}) {
    path = ReplaceAll(path, escape, text);
  }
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
  }
  // As GitHub Packages does, with a hash for a file name.
  return ends_with(ParentOf(path), fmt::format("/download/{}/{}", name, version));
}

std::vector<std::string> FindSwappedPackages(const LockTree& tree, const PathSet& paths) {
  std::vector<std::string> swapped;
  for (const std::string& path : paths) {
    const bool is_project = tree.entries.at(path).kind == LockEntry::Kind::kProject;
    for (const Edge& edge : tree.EdgesFrom(path)) {
      const LockEntry& entry = tree.entries.find(edge.to)->second;
      if (entry.kind != LockEntry::Kind::kRegistry || !paths.contains(edge.to)) continue;
      std::string wanted(edge.name);
      if (std::string_view spec = edge.dependency->spec; Consume(spec, "npm:")) {
        wanted = NamedSpec::Split(spec).name;
      }
      if (entry.manifest.name == wanted) continue;
      // The project may alias a name on purpose, and its packages then share that copy.
      const auto& direct = tree.entries.at("").manifest.dependencies;
      const auto own = direct.find(std::string(edge.name));
      const bool is_projects_choice =
          tree.override_aliases.contains(entry.manifest.name) ||
          (!is_project && own != direct.end() && tree.Resolve("", edge.name) == edge.to);
      if (!is_projects_choice) swapped.emplace_back(edge.to);
    }
  }
  return swapped;
}

}  // namespace tidegate::npm
