#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tidegate {

/// One thing that a sandbox needs from the host.
struct HostCheck {
  std::string name;
  /// Sandboxes work when kDegraded, but not when kMissing.
  enum class State : std::uint8_t { kOk, kDegraded, kMissing, kUntried } state = State::kOk;
  std::string detail;
  /// Empty when kOk.
  std::string fix;
};

/// Checks QEMU, bubblewrap, user namespaces and access to KVM. Starts no VM.
std::vector<HostCheck> CheckSandboxHost();

/// KVM may open and yet never run a guest; TryKvm() tells.
bool CanOpenKvm();

}  // namespace tidegate
