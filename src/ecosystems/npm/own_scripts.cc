#include "ecosystems/npm/own_scripts.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/settings.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

/// Whether it only sets up git hooks, refuses other package managers, or applies the patches that a
/// build applies too.
bool IsHousekeeping(std::string_view command) {
  return std::ranges::all_of(Words(command, "&|;"), [](std::string_view part) {
    const std::vector<std::string_view> words = Words(part, " \t()/");
    return words.empty() || IsAmong(words.front(), "true exit echo is-ci") ||
           Contains(part, "core.hooksPath") || std::ranges::any_of(words, [](auto word) {
             return IsAmong(Cut(word, "@").first,
                            "husky .husky simple-git-hooks lefthook only-allow patch-package");
           });
  });
}

bool CompilesAddon(std::string_view command) {
  return Contains(command, "gyp") || Contains(command, "prebuild-install");
}

Result<OwnScripts> ScriptsIn(const ProjectFiles& files, const ProjectFolder& folder, Tool tool) {
  const JsonView scripts = folder.json["scripts"];
  const std::string install = scripts["install"].Text();
  OwnScripts own{folder.path};
  if (install.empty() ? folder.json["gypfile"].Bool() != false : CompilesAddon(install)) {
    own.has_addon =
        TRY(files.read(JoinPath(folder.path, "binding.gyp"), limits::kManifestBytes)).has_value();
  }
  const auto add = [&](const char* event) {
    if (!IsHousekeeping(scripts[event].Text())) own.events.emplace_back(event);
  };
  const bool runs_install = !own.has_addon && !IsHousekeeping(install);
  // All but Yarn 2 and later run these two around it.
  const bool is_implied = runs_install && tool != Tool::kYarnBerry;
  if (!is_implied) add("preinstall");
  if (runs_install) add("install");
  if (!is_implied) add("postinstall");
  if (tool != Tool::kYarnBerry && (tool != Tool::kYarnClassic || folder.path.empty()))
    add("prepare");
  return own;
}

/// How many of the project's folders it depends on, directly or not.
std::size_t CountOwnDependencies(const LockTree& tree, const std::string& path) {
  std::set<std::string_view> seen = {path};
  for (std::vector<std::string_view> pending = {path}; !pending.empty();) {
    const std::string_view next = pending.back();
    pending.pop_back();
    for (const Edge& edge : tree.EdgesFrom(next)) {
      const LockEntry& entry = tree.entries.find(edge.to)->second;
      const auto folder = tree.entries.find(entry.resolved);
      if (!entry.resolved.empty() && folder != tree.entries.end() && folder->second.IsOwn() &&
          seen.insert(folder->first).second) {
        pending.push_back(folder->first);
      }
    }
  }
  return seen.size();
}

std::string CommandOf(Tool tool) {
  if (tool == Tool::kNpm) return "npm";
  if (tool == Tool::kPnpm) return "pnpm";
  return tool == Tool::kBun ? "bun" : "yarn";
}

}  // namespace

Result<OwnSteps> OwnSteps::Of(const ProjectLocation& location, const LockTree& tree) {
  const Tool tool = ProjectTool::Of(location).tool;
  OwnSteps steps{CommandOf(tool)};
  if (TRY(ManagerSettings::Load(location.files, tool)).FindOn("ignore-scripts") != nullptr)
    return steps;
  std::multimap<std::pair<bool, std::size_t>, OwnScripts> in_order;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kProject) continue;
    const std::optional<ProjectFolder> folder = TRY(ProjectFolder::Load(location.files, path));
    OwnScripts own = folder ? TRY(ScriptsIn(location.files, *folder, tool)) : OwnScripts();
    if (own.has_addon || !own.events.empty())
      in_order.emplace(std::pair(path.empty(), CountOwnDependencies(tree, path)), std::move(own));
  }
  for (auto& [rank, own] : in_order) steps.folders.push_back(std::move(own));
  return steps;
}

void OwnSteps::NoteScripts(Report& report) const {
  std::vector<std::string> names;
  std::string script;
  for (const OwnScripts& folder : folders) {
    std::vector<std::string> commands;
    for (const std::string& event : folder.events) {
      names.push_back(fmt::format("`{}` of {}", event, JoinPath(folder.path, "package.json")));
      commands.push_back(fmt::format("{} run {}", manager, event));
    }
    if (commands.empty()) continue;
    // The user is to paste this, so no name may end its quotes.
    const bool is_plain = IsAlphanumericOr(folder.path, "-_./@+ ");
    script += folder.path.empty()
                  ? Join(commands, " && ") + " && "
                  : fmt::format(R"((cd "./{}" && {}) && )", is_plain ? folder.path : "FOLDER",
                                Join(commands, " && "));
  }
  if (names.empty()) return;
  report.Note(fmt::format(
      "The project's own scripts are not run, so the image lacks what they would make: {}. Start a "
      "command with them: tidegate run . -- sh -c '{}{} run test'",
      FirstFew(names), script, manager));
}

std::string_view PublicCommandFor(std::string_view command) {
  if (IsHousekeeping(command)) return "true";
  return CompilesAddon(command) ? "node-gyp" : "...";
}

}  // namespace tidegate::npm
