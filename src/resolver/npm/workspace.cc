#include "resolver/npm/workspace.h"

#include <fnmatch.h>

#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

/// The folders that one step of a pattern leads to from `folders`.
std::set<std::string> AfterStep(const ProjectFiles& files, const std::set<std::string>& folders,
                                const std::string& step) {
  std::set<std::string> found = step == "**" ? folders : std::set<std::string>();
  for (std::vector<std::string> pending(folders.begin(), folders.end()); !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    if (step.find_first_of("*?[") == std::string::npos) {
      found.insert(JoinPath(folder, step));
      continue;
    }
    for (const std::string& name : files.list_folders(folder)) {
      if (name == "node_modules" || fnmatch(step.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
      const auto [path, is_new] = found.insert(JoinPath(folder, name));
      if (is_new && step == "**") pending.push_back(*path);
    }
  }
  return found;
}

std::set<std::string> Expand(const ProjectFiles& files, std::string_view pattern) {
  std::set<std::string> folders = {""};
  for (const std::string_view step : Words(pattern, "/")) {
    folders = AfterStep(files, folders, std::string(step));
  }
  return folders;
}

/// "packages/{a,b}" stands for two patterns.
Result<std::vector<std::string>> WithoutBraces(std::string_view pattern) {
  constexpr std::size_t kMostSteps = 1000;
  std::vector<std::string> plain;
  std::vector<std::string> pending = {std::string(pattern)};
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const std::string text = pending[next];
    const std::size_t close = text.find('}');
    const std::size_t open = close == std::string::npos ? close : text.rfind('{', close);
    if (open == std::string::npos) {
      plain.push_back(text);
      continue;
    }
    const std::string choices = text.substr(open + 1, close - open - 1);
    for (const std::string_view choice : Split(choices, ",")) {
      if (pending.size() == kMostSteps) {
        return Error(Code::kBadInput, "the braces in '{:.100}' have too many choices", pattern)
            .Hint("list the folders, or use *");
      }
      pending.push_back(
          fmt::format("{}{}{}", text.substr(0, open), choice, text.substr(close + 1)));
    }
  }
  return plain;
}

}  // namespace

Result<std::optional<ProjectFolder>> ProjectFolder::Load(const ProjectFiles& files,
                                                         const std::string& path) {
  const std::string file = JoinPath(path, "package.json");
  const std::optional<std::string> text = TRY(files.read(file, limits::kManifestBytes));
  if (!text) return std::nullopt;
  TRY(CheckNoConflictMarkers(*text).While(files.NameOf(file)).Hint("finish the merge"));
  const JsonDocument json = TRY(
      JsonDocument::Parse(*text).While(files.NameOf(file)).Hint("mend that line; save as UTF-8"));
  if (!json.root().IsObject()) {
    return Error(Code::kBadInput, "{} does not hold a JSON object", files.NameOf(file));
  }
  return ProjectFolder{path, json, Manifest::FromJson(json.root(), ManifestOwner::kProject)};
}

std::vector<std::string> WorkspacePatterns(JsonView manifest) {
  const JsonView field = manifest["workspaces"];
  return (field.IsObject() ? field["packages"] : field).Strings();
}

Result<std::vector<ProjectFolder>> LoadMembers(const ProjectFiles& files,
                                               const std::vector<std::string>& patterns) {
  std::set<std::string> paths;
  for (const std::string& entry : patterns) {
    std::string_view pattern = entry;
    const bool excludes = Consume(pattern, "!");
    std::set<std::string> matched;
    constexpr std::string_view kField = R"("workspaces" in package.json)";
    for (const std::string& plain : TRY(WithoutBraces(pattern).While(kField))) {
      matched.merge(Expand(files, TRY(CleanPath(plain).While(kField))));
    }
    if (excludes) {
      std::erase_if(paths, [&](const std::string& path) { return matched.contains(path); });
    } else {
      paths.merge(matched);
    }
  }
  paths.erase("");

  std::vector<ProjectFolder> folders;
  for (const std::string& path : paths) {
    if (auto member = TRY(ProjectFolder::Load(files, path))) folders.push_back(*std::move(member));
  }
  return folders;
}

Result<std::vector<ProjectFolder>> LoadWorkspace(const ProjectFiles& files) {
  const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""));
  if (!root) {
    return Error(Code::kNotFound, "{} has no package.json", files.folder.string())
        .Hint("name a project's folder");
  }
  std::vector<ProjectFolder> folders =
      TRY(LoadMembers(files, WorkspacePatterns(root->json.root())));
  folders.insert(folders.begin(), *root);
  return folders;
}

}  // namespace tidegate::npm
