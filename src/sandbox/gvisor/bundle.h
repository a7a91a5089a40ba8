#pragma once

#include <cstdint>
#include <string>

#include "sandbox/task.h"

namespace tidegate {

/// The folder that runsc works from, in memory. In it:
///
///   scratch/  one tmpfs behind all that the sandbox can write, so that one size bounds it
///   rootfs/   that, over the layers
class Bundle {
 public:
  explicit Bundle(Path folder) : folder_(std::move(folder)) {}
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;
  ~Bundle();

  /// First takes the calling thread into a mount namespace of its own.
  Status Mount(const Task& task);

  const Path& folder() const { return folder_; }
  /// The host's path for a folder of the sandbox. Fails if it is missing, or a link is on the way.
  Result<Path> FolderAt(const std::string& path) const;
  /// Whether `path` leads to a folder, as the sandbox would follow it.
  bool HasFolder(const std::string& path) const;

  struct Scratch {
    std::uint64_t used_bytes = 0;
    bool is_full = false;
  };
  Scratch MeasureScratch() const;

 private:
  Status MountRoot(const std::string& lower_option, const TaskLimits& limits) const;
  bool OpensAsFolder(const std::string& path, std::uint64_t resolve_flags) const;

  Path folder_;
  bool is_mounted_ = false;
};

/// The OCI runtime configuration for one step, in a Bundle at `bundle`.
Result<std::string> ContainerConfig(const Task& task, const TaskStep& step, const Path& bundle);

}  // namespace tidegate
