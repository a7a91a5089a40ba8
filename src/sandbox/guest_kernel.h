#pragma once

#include <map>
#include <string>

#include "core/content.h"

namespace tidegate {

/// A kernel, unpacked on the host because an emulated guest is slow at it.
struct GuestKernel {
  /// An uncompressed vmlinux, which QEMU starts at its PVH entry point.
  Content image;
  /// A newc cpio of the modules that the guest needs, uncompressed, named to sort in load order.
  Content modules;
};

/// `files` are the regular files of Debian's linux-image-*-cloud-amd64 package, by clean path, such
/// as "boot/vmlinuz-…". The same files give the same bytes.
Result<GuestKernel> ExtractGuestKernel(const std::map<std::string, Content>& files);

}  // namespace tidegate
