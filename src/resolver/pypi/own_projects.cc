#include "resolver/pypi/own_projects.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi {
namespace {

constexpr std::size_t kOwnProjects = 1000;

/// The folders that a clean glob matches.
formats::Names FoldersMatching(const ProjectFiles& files, std::string_view pattern) {
  formats::Names folders = {""};
  for (const std::string_view step : Words(pattern, "/")) {
    const std::string glob(step);
    formats::Names next = step == "**" ? folders : formats::Names();
    for (std::vector<std::string> pending(folders.begin(), folders.end()); !pending.empty();) {
      const std::string folder = std::move(pending.back());
      pending.pop_back();
      if (step.find_first_of("*?[") == std::string_view::npos) {
        next.insert(JoinPath(folder, step));
        continue;
      }
      for (const std::string& name : files.list_folders(folder)) {
        if (name == "node_modules" || fnmatch(glob.c_str(), name.c_str(), FNM_PERIOD) != 0)
          continue;
        const std::string path = JoinPath(folder, name);
        if (next.insert(path).second && step == "**") pending.push_back(path);
      }
    }
    folders = std::move(next);
  }
  return folders;
}

Result<formats::Names> MemberFolders(const ProjectFiles& files, JsonView workspace) {
  formats::Names folders;
  for (const auto& pattern : TRY(formats::StringsIn(workspace["members"], "members"))) {
    const std::optional<std::string> inside = ResolvePath("", pattern);
    if (!inside) {
      return Error(Code::kBadInput, "the member '{:.200}' is outside the project", pattern)
          .Hint("move it into the project's folder");
    }
    folders.merge(FoldersMatching(files, TRY(CleanPath(*inside))));
  }
  for (const auto& pattern : TRY(formats::StringsIn(workspace["exclude"], "exclude"))) {
    const std::string glob = ResolvePath("", pattern).value_or("");
    std::erase_if(folders, [&](const std::string& folder) {
      return fnmatch(glob.c_str(), folder.c_str(), 0) == 0;
    });
  }
  folders.erase("");
  return folders;
}

Error UnreadableFolder(const ProjectFiles& files, const std::string& folder) {
  for (const char* name : {"setup.py", "setup.cfg"}) {
    const auto text = files.read(JoinPath(folder, name), limits::kManifestBytes);
    if (text && !*text) continue;
    return Error(Code::kBadInput, "what {} needs cannot be read without running a build",
                 JoinPath(folder, name))
        .Hint("declare its name and dependencies in a [project] table in pyproject.toml");
  }
  return Error(Code::kBadInput, "{} is missing or has no [project] table",
               JoinPath(folder, "pyproject.toml"))
      .Hint("add one, or correct the path that leads there");
}

std::vector<std::string> FoldersNeededBy(const formats::Declared& declared) {
  std::vector<std::string> folders;
  const auto add = [&](const formats::Dependencies& list) {
    for (const formats::Dependency& dependency : list) {
      if (dependency.kind == formats::Dependency::Kind::kFolder) {
        folders.push_back(dependency.location);
      }
    }
  };
  add(declared.base);
  for (const auto& extra : declared.extras) add(extra.second);
  for (const auto& group : declared.groups) add(group.second);
  return folders;
}

}  // namespace

Result<OwnProjects> OwnProjects::OfPyproject(const formats::Reading& reading) {
  const auto document =
      TRY(formats::ReadDocument(reading.files, "pyproject.toml", limits::kManifestBytes));
  const JsonView root = document ? document->root() : JsonView();
  OwnProjects own;
  TRY(own.Add(TRY(formats::ReadPyproject(reading, "", root, {}).While("pyproject.toml"))));
  own.by_folder_.emplace("", std::size_t{0});
  for (const std::string& folder : TRY(MemberFolders(reading.files, root["tool"]["uv"]["workspace"])
                                           .While("pyproject.toml: tool.uv.workspace"))) {
    // A glob also matches folders that hold no project.
    const std::string file = JoinPath(folder, "pyproject.toml");
    if (TRY(reading.files.read(file, limits::kManifestBytes))) {
      TRY(own.AddFolder(folder, root, reading));
    }
  }
  own.workspace_size_ = own.declared_.size();
  TRY(own.AddPathDependencies(reading));
  return own;
}

Result<OwnProjects> OwnProjects::Of(formats::Declared root, const formats::Reading& reading) {
  OwnProjects own;
  TRY(own.Add(std::move(root)));
  TRY(own.AddPathDependencies(reading));
  return own;
}

std::vector<const formats::Declared*> OwnProjects::Workspace() const {
  std::vector<const formats::Declared*> projects(workspace_size_);
  for (std::size_t at = 0; at < workspace_size_; ++at) projects[at] = &declared_[at];
  return projects;
}

Result<const formats::Declared*> OwnProjects::Find(const formats::Dependency& dependency) const {
  using Kind = formats::Dependency::Kind;
  if (dependency.kind == Kind::kForeign) return nullptr;
  if (dependency.kind == Kind::kFolder) return &declared_[TRY(by_folder_.at(dependency.location))];
  if (const auto found = by_name_.find(dependency.name); found != by_name_.end()) {
    return &declared_[found->second];
  }
  if (dependency.kind == Kind::kRegistry) return nullptr;
  return Error(Code::kBadInput, "{} is to come from the workspace, which has no such member",
               dependency.name)
      .Hint("name the workspace's root as the project, or add it to [tool.uv.workspace] members");
}

Status OwnProjects::Add(formats::Declared declared) {
  if (!declared.name.empty()) {
    const auto [other, is_new] = by_name_.emplace(declared.name, declared_.size());
    if (!is_new) {
      return Error(Code::kBadInput, "{} and {} both declare {}", declared_[other->second].file,
                   declared.file, declared.name)
          .Hint("rename one of them");
    }
  }
  declared_.push_back(std::move(declared));
  return Ok{};
}

Status OwnProjects::AddFolder(const std::string& folder, JsonView workspace_root,
                              const formats::Reading& reading) {
  if (by_folder_.size() >= kOwnProjects) {
    return Error(Code::kBadInput, "more than the limit of {} members", kOwnProjects);
  }
  const std::string file = JoinPath(folder, "pyproject.toml");
  const auto document = TRY(formats::ReadDocument(reading.files, file, limits::kManifestBytes));
  if (!document) return UnreadableFolder(reading.files, folder);
  formats::Declared declared =
      TRY(formats::ReadPyproject(reading, folder, document->root(), workspace_root).While(file));
  if (declared.name.empty()) return UnreadableFolder(reading.files, folder);
  TRY(Add(std::move(declared)));
  by_folder_.emplace(folder, declared_.size() - 1);
  return Ok{};
}

Status OwnProjects::AddPathDependencies(const formats::Reading& reading) {
  // The list grows while it is walked.
  for (std::size_t at = 0; at < declared_.size();) {
    for (const std::string& folder : FoldersNeededBy(declared_[at++])) {
      if (by_folder_.contains(folder)) continue;
      const Status added = AddFolder(folder, {}, reading);
      if (added) continue;
      if (by_folder_.size() >= kOwnProjects) return added.error();
      by_folder_.emplace(folder, added.error());
    }
  }
  return Ok{};
}

}  // namespace tidegate::pypi
