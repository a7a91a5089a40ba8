#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/unique_fd.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// The task's layers under a writable one in memory, with /dev, /proc, /sys, /tmp and a home.
class RootFilesystem {
 public:
  /// Does all that needs no task, and reads no disk.
  RootFilesystem();

  /// Only before Enter().
  UniqueFd OpenServedDisk() const;
  /// Makes it the root of this process. From then on the disks and the port have no path.
  void Enter(std::size_t layer_count, std::uint64_t writable_bytes);

  /// Whether no block or no inode is left to write to.
  bool IsFull() const;
  /// The folder in which overlayfs keeps what was written.
  int upper() const { return upper_.get(); }
  /// Their root folders, highest first.
  const std::vector<UniqueFd>& layers() const { return layers_; }

 private:
  std::string layers_disk_;
  std::string served_disk_;
  UniqueFd upper_;
  std::vector<UniqueFd> layers_;
};

/// Whether a change to `path`, relative to the scope's folder, is sent back.
bool IsInScope(const wire::Scope& scope, std::string_view path);
/// Whether `folder`, relative too, is on the way to one of the scope's `only_paths`.
bool LeadsIntoScope(const wire::Scope& scope, std::string_view folder);

/// Whether the absolute `path` is neither the task's to change nor temporary.
bool IsElsewhere(const wire::Scope& scope, std::string_view path);

}  // namespace tidegate::guest
