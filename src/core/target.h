#pragma once

#include <cstdint>
#include <string>

namespace tidegate {

/// The machine that an image is for. Nothing about an image is taken from the host.
struct Target {
  /// In npm's words.
  std::string os = "linux";
  std::string cpu = "x64";
  std::string libc = "glibc";
  std::string debian_architecture = "amd64";
  /// Of the image's runtime; empty while unknown.
  std::string node_version;
  std::string npm_version;
};

/// The unprivileged user who owns /app in an image, and who runs everything in a sandbox.
inline constexpr std::uint16_t kSandboxUid = 1000;

}  // namespace tidegate
