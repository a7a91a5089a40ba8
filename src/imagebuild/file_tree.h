#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/content.h"
#include "core/digest.h"

namespace tidegate {

/// A file, symbolic link or directory, and so also a whole tree: what every image writer reads.
///
/// It cannot hold a device, a setuid bit, an owner or a time. Paths given to it must be clean (see
/// core/tree_path.h), and it never follows a link.
class FileTree {
 public:
  enum class Kind : std::uint8_t { kDirectory, kFile, kSymlink };
  /// Sorted by unsigned bytes.
  using Children = std::map<std::string, FileTree, std::less<>>;

  /// An empty directory.
  FileTree() = default;
  static FileTree Directory(std::uint32_t mode);
  static FileTree File(Content content, std::uint32_t mode = 0644);
  static FileTree Symlink(std::string target);

  Kind kind() const { return kind_; }
  bool is_directory() const { return kind_ == Kind::kDirectory; }
  bool is_file() const { return kind_ == Kind::kFile; }
  /// Permissions, and for a directory the sticky bit.
  std::uint16_t mode() const { return mode_; }
  void SetDirectoryMode(std::uint32_t mode) { mode_ = Directory(mode).mode_; }
  /// A file's bytes, or a link's target.
  const Content& content() const { return content_; }
  const Children& children() const { return children_; }

  const FileTree* Find(std::string_view path) const;
  /// Replaces whatever is at `path`. Whatever is in the way of its parents becomes a directory.
  void Put(std::string_view path, FileTree node);
  /// Like Put(), but keeps a directory that is already there.
  FileTree& MakeDirectory(std::string_view path);
  void Remove(std::string_view path);
  /// Like Remove(), and gives what was there.
  std::optional<FileTree> Take(std::string_view path);

 private:
  Kind kind_ = Kind::kDirectory;
  std::uint16_t mode_ = 0755;
  Content content_;
  Children children_;
};

/// Equal only for trees that have the same names, modes and bytes. It opens no archive.
Result<Digest> FingerprintOf(const FileTree& root);

/// The clean path at which `path` ends once every link on it is followed, with `root` as "/", which
/// nothing can climb out of. It need not exist. Code::kUnsafeArchive if the links never end.
Result<std::string> RealPath(const FileTree& root, std::string_view path);

/// Where an archive's entry lands: links are followed on the way, but one of its own name is not.
Result<std::string> PlaceFor(const FileTree& root, std::string_view path);

/// What `path` leads to; null if nothing.
const FileTree* FindThroughLinks(const FileTree& root, std::string_view path);

}  // namespace tidegate
