#pragma once

#include <cstdint>
#include <string>

namespace tidegate {

/// The machine that an image is for. Nothing about an image is taken from the host.
struct Target {
  /// As a package.json spells them.
  std::string os = "linux";
  std::string cpu = "x64";
  std::string libc = "glibc";
  std::string debian_architecture = "amd64";
  /// Debian 13's, until a pinned runtime says otherwise. An empty one of Node or of its
  /// package manager is not checked.
  std::string node_version = "20.19.2";
  std::string node_installer_version = "9.2.0";
  std::string python_version = "3.13.5";
  std::string glibc_version = "2.41";
};

/// The unprivileged user who owns /app in an image, and who runs everything in a sandbox.
inline constexpr std::uint16_t kSandboxUid = 1000;

}  // namespace tidegate
