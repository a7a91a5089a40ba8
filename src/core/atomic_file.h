#pragma once

#include <cstdint>
#include <string_view>

#include "core/file.h"

namespace tidegate {

/// Gives the open file `to` the owner, group, permissions and access list of `from`, as far as this
/// account may, but no setuid or setgid bit. Does nothing unless `from` is a regular file.
void CopyAccess(int from, int to);

enum class Durability : std::uint8_t {
  /// Survives a killed process but maybe not a power cut. For caches that are checked when read.
  kCache,
  /// On disk when Commit() returns.
  kDurable,
};

/// A file that appears whole or not at all. Without Commit() it is removed.
class AtomicFile {
 public:
  /// `staging` must be on the same filesystem as the destination.
  static Result<AtomicFile> Create(const Path& staging);
  AtomicFile(AtomicFile&&) = default;
  AtomicFile& operator=(AtomicFile&&) = delete;
  ~AtomicFile();

  int fd() const { return file_.get(); }
  Status Write(std::string_view bytes);
  /// Takes the permissions of `original`, if that is a file.
  void CopyModeOf(const Path& original);
  /// Replaces `destination` itself, never the target of a link there.
  Status Commit(const Path& destination, Durability durability);

 private:
  AtomicFile(UniqueFd file, Path path) : file_(std::move(file)), path_(std::move(path)) {}

  UniqueFd file_;
  Path path_;
};

/// Writes a durable file, staged beside its destination, whose permissions it keeps.
Status ReplaceFile(const Path& path, std::string_view content);
/// Writes a cache file, creating its folder if need be. Never fails with Code::kNotFound, which
/// callers would take for the registry's answer.
Status WriteCacheFile(const Path& path, std::string_view content, const Path& staging);

}  // namespace tidegate
