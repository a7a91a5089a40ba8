#pragma once

#include <string>
#include <string_view>

#include "core/result.h"
#include "core/unique_fd.h"

namespace tidegate {

/// Moves the state of a VM's processor and devices, but not its memory, out of QEMU or into it.
/// Only for a QEMU that has not been given a task. Each wait is bounded.
class QemuMonitor {
 public:
  /// Takes our end of the socket that LaunchQemu() got.
  explicit QemuMonitor(UniqueFd socket) : socket_(std::move(socket)) {}

  /// Leaves the VM stopped, so that its RAM file stays as it is.
  Result<std::string> SaveState();
  /// The VM goes on once QEMU has read it all.
  Status LoadState(std::string_view state);

 private:
  /// Returns our end of the stream that `command` migrates through.
  Result<UniqueFd> StartMigration(std::string_view command);
  /// Waits for the reply, and passes `fd` along unless it is -1.
  Status Execute(std::string_view command, std::string_view arguments, int fd = -1);

  UniqueFd socket_;
  std::string unread_;
};

}  // namespace tidegate
