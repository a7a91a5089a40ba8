#include "sandbox/guest/os/root_filesystem.h"

#include <fcntl.h>
#include <linux/blkpg.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "core/target.h"
#include "sandbox/guest/os/system.h"
#include "sandbox/wire_disks.h"

namespace tidegate::guest {
namespace {

constexpr unsigned long kNoPrivileges = MS_NOSUID | MS_NODEV;
/// Mounted below /furniture ahead of time, and moved into the root once there is one.
constexpr const char* kFurniture[] = {"/dev", "/proc", "/sys"};

/// The kernel names disks in the order in which it finds them, which need not be ours.
std::string DiskWithSerial(std::string_view serial) {
  for (const std::string& name : NamesIn("/sys/block")) {
    if (name.starts_with("vd") && ReadSetting("/sys/block/" + name + "/serial") == serial) {
      return "/dev/" + name;
    }
  }
  throw std::runtime_error("found no disk of " + std::string(serial));
}

/// Short, since the options of the overlay name them all, and must fit in a page.
std::string MountPointOfSlot(std::size_t slot) {
  return "/" + std::to_string(slot);
}

void PrepareSlots(const std::string& disk) {
  const UniqueFd device = Open(disk, O_RDONLY);
  for (std::size_t slot = 1; slot <= wire::kMostLayers; ++slot) {
    blkpg_partition partition{.start = static_cast<long long>(slot * wire::kSlotBytes),
                              .length = wire::kSlotBytes,
                              .pno = static_cast<int>(slot)};
    blkpg_ioctl_arg request{
        .op = BLKPG_ADD_PARTITION, .datalen = sizeof partition, .data = &partition};
    Check(ioctl(device.get(), BLKPG, &request), "add a partition to", disk);
    MakeFolder(MountPointOfSlot(slot));
  }
}

void MakeSharedFolder(const std::string& path) {
  MakeFolder(path);
  Check(chmod(path.c_str(), 01777), "open up", path);
}

void FillDev(const std::string& dev) {
  const auto make_device = [&](const char* name, unsigned major, unsigned minor) {
    const std::string path = dev + name;
    Check(mknod(path.c_str(), S_IFCHR, makedev(major, minor)), "create", path);
    Check(chmod(path.c_str(), 0666), "open up", path);
  };
  const auto make_link = [&](const char* name, const char* target) {
    Check(symlink(target, (dev + name).c_str()), "create", dev + name);
  };
  make_device("/null", 1, 3);
  make_device("/zero", 1, 5);
  make_device("/full", 1, 7);
  make_device("/random", 1, 8);
  make_device("/urandom", 1, 9);
  make_device("/tty", 5, 0);
  Mount("devpts", dev + "/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=0666");
  make_link("/ptmx", "pts/ptmx");
  make_link("/fd", "/proc/self/fd");
  make_link("/stdin", "/proc/self/fd/0");
  make_link("/stdout", "/proc/self/fd/1");
  make_link("/stderr", "/proc/self/fd/2");
  MakeSharedFolder(dev + "/shm");
}

void MountFurniture() {
  MakeFolder("/furniture");
  Mount("/scratch/dev", "/furniture/dev", nullptr, MS_BIND);
  FillDev("/furniture/dev");
  Mount("proc", "/furniture/proc", "proc", kNoPrivileges | MS_NOEXEC);
  Mount("sysfs", "/furniture/sys", "sysfs", kNoPrivileges | MS_NOEXEC | MS_RDONLY);
  // Node sizes its heap by the limit that it finds here.
  Mount("cgroup2", "/furniture/sys/fs/cgroup", "cgroup2", kNoPrivileges | MS_NOEXEC | MS_RDONLY,
        "favordynmods");
}

/// These folders hide any link of the same name in a layer, which could lead out of the new root.
void FillUpper(const std::string& upper) {
  for (const char* folder : kFurniture) MakeFolder(upper + folder);
  MakeSharedFolder(upper + "/tmp");
  const std::string home = upper + "/home/sandbox";
  MakeFolder(upper + "/home");
  MakeFolder(home);
  Check(chown(home.c_str(), kSandboxUid, kSandboxUid), "hand over", home);
}

}  // namespace

RootFilesystem::RootFilesystem()
    : layers_disk_(DiskWithSerial(wire::kLayersDisk)),
      served_disk_(DiskWithSerial(wire::kServedFilesDisk)) {
  PrepareSlots(layers_disk_);
  // One tmpfs is behind everything writable, /dev/shm too, so that one size bounds it all.
  Mount("tmpfs", "/scratch", "tmpfs", MS_NOSUID, "mode=755");
  for (const char* folder : {"/scratch/upper", "/scratch/work", "/scratch/dev", "/merged"}) {
    MakeFolder(folder);
  }
  FillUpper("/scratch/upper");
  upper_ = Open("/scratch/upper", O_PATH | O_DIRECTORY);
  MountFurniture();
}

UniqueFd RootFilesystem::OpenServedDisk() const {
  return Open(served_disk_, O_RDONLY);
}

void RootFilesystem::Enter(std::size_t layer_count, std::uint64_t writable_bytes) {
  Mount("tmpfs", "/scratch", nullptr, MS_REMOUNT | MS_NOSUID,
        "size=" + std::to_string(writable_bytes));
  std::string lower;
  for (std::size_t slot = layer_count; slot > 0; --slot) {
    const std::string folder = MountPointOfSlot(slot);
    Mount(layers_disk_ + std::to_string(slot), folder, "erofs", MS_RDONLY);
    layers_.push_back(Open(folder, O_PATH | O_DIRECTORY));
    lower += slot > 1 ? folder + ":" : folder;
  }
  // Without redirect_dir, renaming a folder of a layer fails.
  Mount("overlay", "/merged", "overlay", kNoPrivileges,
        "redirect_dir=on,upperdir=/scratch/upper,workdir=/scratch/work,lowerdir=" + lower);
  for (const std::string folder : kFurniture) {
    Mount("/furniture" + folder, "/merged" + folder, nullptr, MS_MOVE);
  }
  Check(chroot("/merged"), "enter the root filesystem");
  Check(chdir("/"), "enter the root filesystem");
}

bool RootFilesystem::IsFull() const {
  struct statfs status{};
  Check(fstatfs(upper_.get(), &status), "measure the scratch space");
  return status.f_bavail == 0 || status.f_ffree == 0;
}

bool IsInScope(const wire::Scope& scope, std::string_view path) {
  const auto holds = [&](std::string_view top) { return top.empty() || IsAtOrBelow(path, top); };
  return std::ranges::none_of(scope.unwatched, holds) &&
         (scope.only_paths.empty() || std::ranges::any_of(scope.only_paths, holds));
}

bool LeadsIntoScope(const wire::Scope& scope, std::string_view folder) {
  return std::ranges::any_of(scope.only_paths, [&](std::string_view wanted) {
    return IsAtOrBelow(wanted, folder) && IsInScope(scope, wanted);
  });
}

bool IsElsewhere(const wire::Scope& scope, std::string_view path) {
  if (IsAtOrBelow(path, "/tmp") || IsAtOrBelow(path, "/dev/shm")) return false;
  if (scope.folder.empty() || !IsAtOrBelow(path, scope.folder)) return true;
  path.remove_prefix(std::min(scope.folder.size(), path.size()));
  if (path.starts_with('/')) path.remove_prefix(1);
  return !IsInScope(scope, path);
}

}  // namespace tidegate::guest
