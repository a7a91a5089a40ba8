#pragma once

// Git is never run: a repository's own configuration can name programs for it to start, such as
// core.fsmonitor, and a project is not trusted. Its few files that matter here are read as data.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/file.h"
#include "runtime/input/path_pattern.h"

namespace tidegate {

struct GitRepository;

/// Tells what git ignores below one folder of the host. Paths are relative to that folder.
///
/// Outside a repository, .gitignore files apply as if one began at the folder. So they do if the
/// repository around it ignores the whole folder, which its user has then asked for by name.
class GitIgnore {
 public:
  static Result<GitIgnore> Open(const Path& folder);

  /// Git ignores nothing that it tracks, and no folder that holds such a file.
  Result<bool> Ignores(const std::string& path, bool is_folder);
  /// Whether git tracks this file with this very content.
  Result<bool> TracksContent(const std::string& path, std::string_view content);

 private:
  struct Line {
    PathPattern pattern;
    bool is_negated = false;
    bool is_for_folders = false;
  };
  struct Folder {
    /// Whether the patterns exclude one of its entries, tracked or not.
    bool Excludes(std::string_view name, bool is_folder) const;

    std::shared_ptr<const GitRepository> repository;
    /// Null at the top of a work tree.
    const Folder* parent = nullptr;
    /// From that top.
    std::string path;
    bool is_excluded = false;
    std::vector<Line> lines;
  };

  static Status AddLines(const Path& file, Folder& folder);
  Result<const Folder*> FolderAt(const Path& place);

  Path root_;
  /// Where the search for rules stops going up.
  Path top_;
  std::map<Path, Folder> folders_;
};

}  // namespace tidegate
