#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate {

/// The files of a project, on the host or in a copy that was taken of them.
struct ProjectFiles {
  static ProjectFiles OnHost(const Path& folder);

  /// For messages.
  std::string NameOf(std::string_view path) const { return (folder / path).lexically_normal(); }

  Path folder;
  /// Takes a path relative to the folder. Gives nothing for a file that is not there.
  std::function<Result<std::optional<std::string>>(std::string_view path, std::uint64_t max_bytes)>
      read;
};

}  // namespace tidegate
