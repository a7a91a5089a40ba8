#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/unique_fd.h"

namespace tidegate {

using Path = std::filesystem::path;
/// Takes a stream of bytes, piece by piece.
using Sink = std::function<Status(std::string_view)>;

bool Exists(const Path& path);
Status MakeDirectories(const Path& path);
/// The entries of a folder, sorted. A missing folder has none.
Result<std::vector<Path>> ListDirectory(const Path& path);

/// Refuses anything but a regular file: a FIFO in a project must not hang us.
Result<UniqueFd> OpenFile(const Path& path);
Result<std::uint64_t> FileSize(int fd);
Result<std::string> ReadFile(const Path& path, std::uint64_t max_bytes);
/// Passes everything from the descriptor's position to its end to `sink`.
Status ReadToEnd(int fd, const Sink& sink);
Status WriteAll(int fd, std::string_view bytes);

/// A file with no name in `directory`, gone when closed.
Result<UniqueFd> CreateScratchFile(const Path& directory);
/// A file in memory that holds `content`, positioned at its start.
Result<UniqueFd> CreateMemoryFile(std::string_view content);

/// Takes an advisory lock on a file or folder, waiting for it, until the descriptor closes.
enum class LockMode : std::uint8_t { kShared, kExclusive };
Result<UniqueFd> LockPath(const Path& path, LockMode mode);

}  // namespace tidegate
