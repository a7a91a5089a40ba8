#include "runtime/tree_files.h"

#include <functional>

namespace tidegate {

ProjectFiles FilesIn(const FileTree& tree, const Path& folder) {
  const auto read = [&tree](std::string_view path,
                            std::uint64_t max_bytes) -> Result<std::optional<std::string>> {
    const FileTree* file = tree.Find(path);
    if (!file || !file->is_file() || file->content().size() > max_bytes) return std::nullopt;
    return TRY(file->content().ReadAll());
  };
  const auto list = [&tree](bool wants_folders, std::string_view path) {
    std::vector<std::string> names;
    const FileTree* listed = tree.Find(path);
    if (!listed) return names;
    for (const auto& [name, child] : listed->children()) {
      if (child.is_directory() == wants_folders) names.push_back(name);
    }
    return names;
  };
  return {folder, read, std::bind_front(list, true), std::bind_front(list, false)};
}

}  // namespace tidegate
