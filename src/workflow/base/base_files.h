#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "imagebuild/file_tree.h"

namespace tidegate {

/// Reads a flattened base image as a program inside it would: by absolute path, and through links.
class BaseFiles {
 public:
  /// `root` must outlive this.
  BaseFiles(const FileTree& root, std::string search_path)
      : root_(root), search_path_(std::move(search_path)) {}

  bool HasFile(std::string_view path) const;
  std::vector<std::string> NamesIn(std::string_view folder) const;
  /// Where a path ends up; empty if nowhere.
  std::string Real(std::string_view path) const;
  /// The first executable of that name on the search path; empty if there is none.
  std::string Which(std::string_view command) const;

  /// Empty if there is no such file. Code::kUnsafeArchive if it is too large for text.
  Result<std::string> Text(std::string_view path) const;
  /// The first dotted number that follows `marker` in a file of any size; empty if there is none.
  Result<std::string> VersionAfter(std::string_view path, std::string_view marker) const;

  /// What dpkg's database calls installed, sorted. None if there is no such database.
  Result<std::vector<Release>> DebianPackages() const;

 private:
  const FileTree& root_;
  std::string search_path_;
};

}  // namespace tidegate
