#pragma once

#include <map>
#include <span>
#include <string>

#include "core/content.h"
#include "core/result.h"

namespace tidegate {

struct CpioFile {
  /// A plain name: the kernel makes no parent folders.
  std::string name;
  std::string content;
  bool executable = false;
};

/// A "newc" archive of root's files, whose bytes depend on `files` alone. The kernel takes several
/// of these, one after another, as one initramfs.
Result<std::string> WriteCpio(std::span<const CpioFile> files);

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
