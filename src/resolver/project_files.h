#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace tidegate {

/// The files of a project: on the host, in a copy that was taken of them, or made up in memory.
/// Paths are relative to its folder.
struct ProjectFiles {
  static ProjectFiles OnHost(const Path& folder);
  /// No files, and an empty `folder`.
  static ProjectFiles None();
  /// These files, but with `content` at `path`.
  ProjectFiles With(std::string path, std::string content) const;

  /// For messages.
  std::string NameOf(std::string_view path) const { return (folder / path).lexically_normal(); }

  Path folder;
  /// Gives nothing for a file that is not there.
  std::function<Result<std::optional<std::string>>(std::string_view path, std::uint64_t max_bytes)>
      read;
  /// The names of the folders in a folder, links aside.
  std::function<std::vector<std::string>(std::string_view path)> list_folders;
  /// The names of all else that it holds.
  std::function<std::vector<std::string>(std::string_view path)> list_files;
};

}  // namespace tidegate
