#pragma once

#include <unordered_set>

#include "imagebuild/file_tree.h"
#include "verifier/base/layer_archive.h"

namespace tidegate {

/// Lays the layers of a container image over one another, as the OCI image specification has it.
/// Owners, times, extended attributes, setuid bits, devices and pipes are dropped, and a hard link
/// becomes a copy. Failures have Code::kUnsafeArchive.
class Flattener {
 public:
  /// Lowest first.
  Status Apply(const LayerArchive& layer);
  Result<FileTree> Finish() &&;

 private:
  Status ApplyEntry(const TarEntry& entry);
  Status WhiteOut(const std::string& folder, std::string_view name);
  /// Both remove what lower layers left: at `path`, or only inside it.
  void HideLower(const std::string& path);
  void HideLowerInside(const std::string& path);
  void MarkAsOwn(std::string_view path);

  FileTree root_;
  /// What the current layer wrote, with its parents. A whiteout hides none of it, wherever it
  /// stands in the archive. An address that is reused can only be that of a newer node.
  std::unordered_set<const FileTree*> own_;
  /// Folders that hold nothing else, so that repeated whiteouts cost nothing.
  std::unordered_set<const FileTree*> cleared_;
  std::size_t entries_ = 0;
};

/// What every runtime has: the empty folders that a sandbox mounts over, and /node_modules.
void AddMountPoints(FileTree& root);

/// Gives a base image those, and the sandbox's user. Empties /app and /opt/venv, where files of the
/// base would mix with the packages that were judged.
Status PrepareBase(FileTree& root);

}  // namespace tidegate
