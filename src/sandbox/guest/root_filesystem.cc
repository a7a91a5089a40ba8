#include "sandbox/guest/root_filesystem.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "core/target.h"
#include "sandbox/guest/system.h"
#include "sandbox/wire.h"

namespace tidegate::guest {
namespace {

constexpr unsigned long kNoPrivileges = MS_NOSUID | MS_NODEV;

/// The kernel names disks in the order in which it finds them, which need not be ours.
std::string DiskWithSerial(const std::string& serial) {
  for (const std::string& name : NamesIn("/sys/block")) {
    if (name.starts_with("vd") && ReadSetting("/sys/block/" + name + "/serial") == serial) {
      return "/dev/" + name;
    }
  }
  throw std::runtime_error("found no disk for " + serial);
}

/// Returns their mount points as overlayfs lists them, highest first.
std::string MountLayers(std::size_t count) {
  std::string list;
  for (std::size_t index = count; index-- > 0;) {
    const std::string serial = wire::LayerSerial(index);
    const std::string folder = "/" + serial;
    Mount(DiskWithSerial(serial), folder, "erofs", MS_RDONLY);
    list += folder;
    if (index > 0) list += ':';
  }
  return list;
}

void MakeSharedFolder(const std::string& path) {
  MakeFolder(path);
  Check(chmod(path.c_str(), 01777), "open up", path);
}

void MakeDevice(const char* path, unsigned major, unsigned minor) {
  Check(mknod(path, S_IFCHR, makedev(major, minor)), "create", path);
  Check(chmod(path, 0666), "open up", path);
}

void MakeLink(const char* path, const char* target) {
  Check(symlink(target, path), "create", path);
}

void FillDev() {
  MakeDevice("/dev/null", 1, 3);
  MakeDevice("/dev/zero", 1, 5);
  MakeDevice("/dev/full", 1, 7);
  MakeDevice("/dev/random", 1, 8);
  MakeDevice("/dev/urandom", 1, 9);
  MakeDevice("/dev/tty", 5, 0);
  Mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=0666");
  MakeLink("/dev/ptmx", "pts/ptmx");
  MakeLink("/dev/fd", "/proc/self/fd");
  MakeLink("/dev/stdin", "/proc/self/fd/0");
  MakeLink("/dev/stdout", "/proc/self/fd/1");
  MakeLink("/dev/stderr", "/proc/self/fd/2");
  MakeSharedFolder("/dev/shm");
}

void MakeHome() {
  const std::string home = "/home/sandbox";
  MakeFolder("/home");
  MakeFolder(home);
  Check(chown(home.c_str(), kSandboxUid, kSandboxUid), "hand over", home);
}

}  // namespace

void EnterRootFilesystem(std::size_t layer_count, std::uint64_t writable_bytes) {
  // One tmpfs is behind everything writable, /dev/shm too, so that one size bounds it all.
  Mount("tmpfs", "/scratch", "tmpfs", MS_NOSUID, "mode=755,size=" + std::to_string(writable_bytes));
  for (const char* folder : {"/scratch/upper", "/scratch/work", "/scratch/dev"}) MakeFolder(folder);
  // Without redirect_dir, renaming a folder of a layer fails.
  Mount("overlay", "/merged", "overlay", kNoPrivileges,
        "redirect_dir=on,upperdir=/scratch/upper,workdir=/scratch/work,lowerdir=" +
            MountLayers(layer_count));
  Mount("/scratch/dev", "/merged/dev", nullptr, MS_BIND);

  // The rest comes after chroot(), so that a link in a layer cannot lead out of the new root.
  Check(chroot("/merged"), "enter the root filesystem");
  Check(chdir("/"), "enter the root filesystem");
  FillDev();
  Mount("proc", "/proc", "proc", kNoPrivileges | MS_NOEXEC);
  Mount("sysfs", "/sys", "sysfs", kNoPrivileges | MS_NOEXEC | MS_RDONLY);
  // Node sizes its heap by the limit that it finds here.
  Mount("cgroup2", "/sys/fs/cgroup", "cgroup2", kNoPrivileges | MS_NOEXEC | MS_RDONLY);
  MakeSharedFolder("/tmp");
  MakeHome();
}

}  // namespace tidegate::guest
