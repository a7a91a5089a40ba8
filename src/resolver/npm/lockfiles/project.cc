#include "resolver/npm/lockfiles/project.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "resolver/npm/lockfiles/own_manifests.h"
#include "resolver/npm/lockfiles/package_lock.h"
#include "resolver/npm/lockfiles/patches.h"
#include "resolver/npm/lockfiles/readers.h"
#include "resolver/npm/manager_settings.h"
#include "resolver/npm/pinned_sources.h"
#include "resolver/npm/selection.h"
#include "resolver/npm/sources.h"
#include "resolver/runtime_lock.h"

namespace tidegate::npm {
namespace {

struct UsualName {
  std::string_view tool;
  std::string_view name;
};

/// Each tool prefers the first of its own.
constexpr UsualName kUsualNames[] = {
    {"npm", "npm-shrinkwrap.json"}, {"npm", "package-lock.json"}, {"pnpm", "pnpm-lock.yaml"},
    {"yarn", "yarn.lock"},          {"bun", "bun.lock"},          {"bun", "bun.lockb"}};

bool HasLineStarting(std::string_view text, const std::string& start) {
  return text.starts_with(start) || Contains(text, "\n" + start);
}

Result<LockTree> ParseOtherFormat(LockFormat format, std::string_view text,
                                  Declarations& declared) {
  TRY(CheckNoConflictMarkers(text).Hint(
      fmt::format("finish the merge; `{}` resolves such conflicts", UpdateCommand(format))));
  if (Trim(text).empty()) return Error(Code::kBadInput, "it is empty");
  if (format == LockFormat::kPnpm) return ReadPnpmLock(text, declared);
  if (format == LockFormat::kYarnClassic) return ReadYarnClassicLock(text, declared);
  if (format == LockFormat::kYarnBerry) return ReadYarnBerryLock(text, declared);
  return ReadBunLock(text, declared);
}

Result<std::map<std::string_view, std::string>> LockfilesByTool(const ProjectFiles& files) {
  std::map<std::string_view, std::string> by_tool;
  for (const auto& [tool, name] : kUsualNames) {
    if (!by_tool.contains(tool) && TRY(files.read(name, limits::kProjectFileBytes))) {
      by_tool[tool] = name;
    }
  }
  return by_tool;
}

}  // namespace

Result<LockFormat> RecogniseLockfile(std::string_view name, std::string_view text) {
  if (name == "bun.lockb" || text.starts_with("#!/usr/bin/env bun")) {
    return Error(Code::kBadInput, "bun's binary lockfile cannot be read")
        .Hint("`bun install --save-text-lockfile --lockfile-only` writes bun.lock");
  }
  if (name == "package-lock.json" || name == "npm-shrinkwrap.json") return LockFormat::kPackageLock;
  if (name == "bun.lock") return LockFormat::kBun;
  if (name == "pnpm-lock.yaml" || HasLineStarting(text, "lockfileVersion:")) {
    return LockFormat::kPnpm;
  }
  if (HasLineStarting(text, "__metadata:")) return LockFormat::kYarnBerry;
  if (name == "yarn.lock" || HasLineStarting(text, "# yarn lockfile v1")) {
    return LockFormat::kYarnClassic;
  }
  if (Trim(text).starts_with('{')) {
    const Result<JsonDocument> json = JsonDocument::Parse(WithoutJsonExtensions(text));
    return json && (*json)["workspaces"].IsObject() ? LockFormat::kBun : LockFormat::kPackageLock;
  }
  return Error(Code::kBadInput, "it is not a lockfile of npm, pnpm, yarn or bun")
      .Hint("name a project's folder, its package.json or its lockfile; save it as UTF-8");
}

Result<std::vector<std::string>> ListLockfiles(const ProjectFiles& files) {
  std::vector<std::string> names;
  for (const auto& [tool, name] : TRY(LockfilesByTool(files))) names.push_back(name);
  return names;
}

Result<std::string> FindLockfile(const ProjectFiles& files) {
  const std::map<std::string_view, std::string> by_tool = TRY(LockfilesByTool(files));
  if (by_tool.empty()) {
    return Error(Code::kNotFound, "{} has no lockfile", files.folder.string())
        .Hint("`tidegate lock` writes one");
  }
  if (by_tool.size() == 1) return by_tool.begin()->second;

  if (const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""))) {
    const auto chosen = by_tool.find(Cut(root->json["packageManager"].Text(), "@").first);
    if (chosen != by_tool.end()) return chosen->second;
  }
  return Error(Code::kBadInput, "{} has {}; which one counts?", files.folder.string(),
               Join(TRY(ListLockfiles(files)), " and "))
      .Hint(R"(name the lockfile as PROJECT, or set "packageManager" in package.json)");
}

Result<LockTree> ReadLockfile(const ProjectFiles& files, const std::string& name,
                              std::string_view text) {
  text = WithoutBom(text);
  // Were lines to end in CR alone, a leading comment would swallow the whole file.
  std::string with_line_feeds;
  if (Contains(text, "\r")) {
    with_line_feeds = ReplaceAll(ReplaceAll(text, "\r\n", "\n"), "\r", "\n");
    text = with_line_feeds;
  }
  const std::string file = files.NameOf(name);
  const LockFormat format = TRY(RecogniseLockfile(name, text).While(file));
  const std::string hint =
      fmt::format("restore the file, or have `{}` write it again", UpdateCommand(format));
  LockTree tree;
  if (IsNpmFormat(format)) {
    tree = TRY(ParsePackageLock(text).While(file).Hint(hint));
    TRY(ReadOwnManifests(files, tree));
  } else {
    Declarations declared = TRY(Declarations::Load(files, format));
    tree = TRY(ParseOtherFormat(format, text, declared).While(file).Hint(hint));
    TRY(declared.Complete(tree));
    ComputeGroups(tree);
    PathSet members;
    for (const auto& [path, member] : declared.members()) members.insert(path);
    // A lockfile that comes alone is all there is to go by.
    if (!members.empty()) TRY(DoubtFolders(files, members, tree));
  }
  const bool omits_project =
      tree.format == LockFormat::kPackageLock1 || tree.format == LockFormat::kYarnClassic;
  if (omits_project && !TRY(ProjectFolder::Load(files, ""))) {
    tree.disagreements = {"there is no package.json beside it to say what the project needs"};
  }
  TRY(ConfirmAliases(files, tree));
  MarkUrlDependencies(tree);
  CompleteCommits(tree);
  TRY(LoadPatches(files, tree));
  // Only the archive that carries it can say what a bundled package needs.
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kBundled) DoubtUndeclared(tree, {}, entry);
  }
  return tree;
}

namespace {

Result<BorrowedHashes> LoadBorrowedHashes(const ProjectFiles& files) {
  const std::optional<std::string> text = TRY(files.read("tidegate.lock", limits::kManifestBytes));
  if (!text) return BorrowedHashes();
  return RuntimeLock::ParseBorrowedHashes(*text).While(files.NameOf("tidegate.lock"));
}

}  // namespace

Result<Project> Project::Load(const Path& location) {
  if (!Exists(location)) {
    return Error(Code::kBadInput, "{} does not exist", location.string())
        .Hint("name a project's folder, its package.json or its lockfile");
  }
  if (std::filesystem::is_directory(location)) return Load(ProjectFiles::OnHost(location), "");
  const std::string name = location.filename();
  return Load(ProjectFiles::OnHost(location.has_parent_path() ? location.parent_path() : "."),
              name == "package.json" ? "" : name);
}

Result<Project> Project::Load(const ProjectFiles& files, const std::string& lockfile_name) {
  const std::string name = lockfile_name.empty() ? TRY(FindLockfile(files)) : lockfile_name;
  const std::optional<std::string> text = TRY(files.read(name, limits::kProjectFileBytes));
  if (!text) {
    return Error(Code::kNotFound, "{} has no {}", files.folder.string(), name)
        .Hint("name a project's folder, its package.json or its lockfile");
  }
  Project project{.folder = files.folder, .lockfile = files.NameOf(name)};
  project.tree = TRY(ReadLockfile(files, name, *text));
  if (project.tree.format == LockFormat::kYarnBerry) {
    project.tree.borrowed_hashes = TRY(LoadBorrowedHashes(files));
  }
  project.settings = TRY(ProjectSettings::Load(files));
  project.settings.legacy_peer_deps =
      TRY(ManagerSettings::Load(files, Tool::kNpm)).HasLegacyPeerDeps();
  return project;
}

}  // namespace tidegate::npm
