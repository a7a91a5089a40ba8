#include "api/hook/npm_projects.h"

#include <algorithm>

#include "core/npm/spec.h"
#include "core/text.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/workspace.h"
#include "resolver/project.h"

namespace tidegate::hook {
namespace {

std::string_view LockfilesOf(std::string_view installer) {
  if (installer == "npm") return "npm-shrinkwrap.json package-lock.json";
  if (installer == "pnpm") return "pnpm-lock.yaml";
  return installer == "bun" ? "bun.lock" : "yarn.lock";
}

/// An installer that is run in a member of a workspace installs the whole workspace.
Path WorkspaceRootOf(const Path& folder) {
  for (Path above = folder;; above = above.parent_path()) {
    if (Exists(above / "pnpm-workspace.yaml")) return above;
    const auto folders = npm::LoadWorkspace(ProjectFiles::OnHost(above));
    const auto is_it = [&](const npm::ProjectFolder& each) { return above / each.path == folder; };
    if (folders && std::ranges::any_of(*folders, is_it)) return above;
    if (!above.has_relative_path()) return folder;
  }
}

Status AddListedRanges(InstallFinder& finder, const Path& root, std::vector<std::string>& names) {
  const std::vector<npm::ProjectFolder> folders =
      TRY(npm::LoadWorkspace(ProjectFiles::OnHost(root)));
  const std::vector<std::string> wanted = names;
  for (const npm::ProjectFolder& folder : folders) {
    for (const auto& [name, dependency] : folder.manifest.dependencies) {
      if (!wanted.empty() && std::ranges::count(wanted, name) == 0) continue;
      std::erase(names, name);
      const bool is_own = IsAmong(Cut(dependency.spec, ":").first, "workspace link") ||
                          std::ranges::count(folders.begin() + 1, folders.end(), name,
                                             [](auto& each) { return each.manifest.name; }) > 0;
      if (is_own) continue;
      const bool is_catalogued = dependency.spec.starts_with("catalog:");
      finder.AddSpec(fmt::format("npm:{}@{}", name, is_catalogued ? "*" : dependency.spec));
    }
  }
  return Ok{};
}

bool IsOutOfDate(const Path& lockfile) {
  const Result<Project> project = Project::Load(lockfile);
  return project && (!project->tree.disagreements.empty() ||
                     !npm::FindUnmetDependencies(project->tree, {""}).empty());
}

}  // namespace

Status AddNpmPackage(InstallFinder& finder, const Word& word) {
  const std::string text = TRY(TextOf(word));
  const npm::NamedSpec named = npm::NamedSpec::Split(text);
  if (named.spec.starts_with("workspace:")) return Ok{};
  const Result<npm::Spec> spec = npm::Spec::Parse(named.spec);
  if (spec && spec->kind == npm::Spec::Kind::kFolder) {
    return finder.AddProject({TRY(finder.Locate({spec->selector})) / "package.json"});
  }
  if (spec && !spec->IsFromRegistry()) return NotFromRegistry(text);
  finder.AddSpec("npm:" + text);
  return Ok{};
}

Status AddNpmProject(InstallFinder& finder, std::string_view installer) {
  TRY(finder.CheckProjectIsSettled());
  const std::optional<Path> nearest = finder.FindAbove("package.json");
  if (!nearest) return Ok{};
  const Path root = WorkspaceRootOf(*nearest);
  for (const std::string_view name : Words(LockfilesOf(installer))) {
    if (!Exists(root / name)) continue;
    if (!IsOutOfDate(root / name)) return finder.AddProject({root / name});
    // The installer will keep the pins that it can, and resolve the rest.
    std::vector<std::string> all;
    TRY(AddListedRanges(finder, root, all));
    return finder.AddProject({.file = root / name, .names_only = true});
  }
  return finder.AddProject({root / "package.json"});
}

Status AddNpmUpdates(InstallFinder& finder, const std::vector<Word>& names) {
  TRY(finder.CheckProjectIsSettled());
  std::vector<std::string> unlisted;
  unlisted.reserve(names.size());
  for (const Word& name : names) unlisted.push_back(TRY(TextOf(name)));
  if (const std::optional<Path> nearest = finder.FindAbove("package.json")) {
    TRY(AddListedRanges(finder, WorkspaceRootOf(*nearest), unlisted));
  }
  for (const std::string& name : unlisted) TRY(AddNpmPackage(finder, {name}));
  return Ok{};
}

bool IsInstalledCommand(const InstallFinder& finder, const std::string& command) {
  if (command.starts_with('@') && std::ranges::count(command, '@') == 1 &&
      !Contains(command, "..")) {
    return finder.FindAbove(Path("node_modules") / command / "package.json").has_value();
  }
  if (command.empty() || command.starts_with('.') || !IsAlphanumericOr(command, "._-"))
    return false;
  return finder.FindAbove(Path("node_modules/.bin") / command).has_value();
}

}  // namespace tidegate::hook
