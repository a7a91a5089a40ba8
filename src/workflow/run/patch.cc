#include "workflow/run/patch.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/run/app_tree.h"
#include "workflow/run/git_diff.h"

namespace tidegate {
namespace {

bool IsCache(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
       ".tox", ".nox", ".cache", ".parcel-cache", ".turbo", ".nyc_output", ".eslintcache"});
  return std::ranges::find(kNames, name) != kNames.end();
}

struct Versions {
  const FileTree* before = nullptr;
  const FileTree* after = nullptr;
};

/// The files and links of both trees that a patch may name.
std::map<std::string, Versions> PairFiles(const FileTree& before, const FileTree& after) {
  std::map<std::string, Versions> files;
  const auto add_side = [&](const FileTree& tree, const FileTree* Versions::* side) {
    WalkTree(tree, "", [&](const std::string& path, const FileTree& node) {
      if (IsCache(BaseName(path)) || IsInGitFolder(BaseName(path))) return false;
      if (node.is_directory()) return node.Find("pyvenv.cfg") == nullptr || before.Find(path);
      files[path].*side = &node;
      return false;
    });
  };
  add_side(before, &Versions::before);
  add_side(after, &Versions::after);
  return files;
}

/// Git refuses a whole patch that makes .gitmodules a link.
bool IsAcceptableLink(const FileTree& tree, const std::string& path) {
  return LinkStaysInside(tree, path) && ToLower(BaseName(path)) != ".gitmodules";
}

}  // namespace

Result<std::string> MakePatch(const FileTree& before, const FileTree& after,
                              std::uint64_t max_bytes, std::vector<Withheld>& withheld) {
  const auto too_large = [&] {
    return Error(Code::kUnavailable, "the patch would be larger than the limit of {} MiB",
                 max_bytes >> 20)
        .Hint("raise --max-export, or have the command remove what it generated");
  };
  std::string patch;
  for (auto [path, file] : PairFiles(before, after)) {
    if (file.before && file.after && TRY(AreSame(*file.before, *file.after))) continue;
    if (file.after && !file.after->is_file() && !IsAcceptableLink(after, path)) {
      withheld.push_back({path, "it is a link that a patch cannot safely make"});
      continue;
    }
    if (file.after && file.after->content().size() > max_bytes) return too_large();
    // To git, a change of kind is a removal and a new file.
    if (file.before && file.after && file.before->kind() != file.after->kind()) {
      patch += TRY(GitDiff(path, std::exchange(file.before, nullptr), nullptr));
    }
    patch += TRY(GitDiff(path, file.before, file.after));
    if (patch.size() > max_bytes) return too_large();
  }
  return patch;
}

}  // namespace tidegate
