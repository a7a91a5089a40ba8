#pragma once

#include <cstdint>

#include "imagebuild/file_tree.h"

namespace tidegate {

/// The time of every file: 2000-01-01. Zip files and some tools reject times before 1980.
inline constexpr std::uint64_t kImageFileTime = 946'684'800;

/// Passes `root` to `sink` as an EROFS filesystem in which `owner` is the user and group of every
/// file. The bytes depend on those two alone.
Status WriteErofs(const FileTree& root, std::uint16_t owner, const Sink& sink);

/// The same into a nameless file in `directory`, for a disk that only one sandbox will see.
Result<UniqueFd> WriteScratchErofs(const FileTree& root, std::uint16_t owner,
                                   const Path& directory);

}  // namespace tidegate
