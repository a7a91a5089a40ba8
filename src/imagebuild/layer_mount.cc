#include "imagebuild/layer_mount.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <mntent.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <memory>

#include "core/parallel.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr unsigned long kMountFlags = MS_RDONLY | MS_NOSUID | MS_NODEV;
constexpr std::string_view kSourcePrefix = "tidegate:";

Status RequireRoot() {
  if (geteuid() == 0) return Ok{};
  return Error(Code::kSystem, "mounting and unmounting need root")
      .Hint("use sudo, and pass --home with your own tidegate home; `tidegate run` needs no root");
}

struct LoopDevice {
  std::string path;
  UniqueFd handle;
};

/// Attaches the descriptor that was verified, not a path that could have been swapped since.
Result<LoopDevice> AttachLoopDevice(int file) {
  const UniqueFd control(open("/dev/loop-control", O_RDWR | O_CLOEXEC));
  if (!control) {
    return Error::FromErrno("open /dev/loop-control")
        .As(Code::kSystem)
        .Hint(
            "mounting needs loop devices, which most containers lack; `tidegate run` in a microVM "
            "needs none");
  }
  loop_config config{};
  config.fd = file;
  config.info.lo_flags = LO_FLAGS_READ_ONLY | LO_FLAGS_AUTOCLEAR;
  while (true) {
    LoopDevice device{fmt::format("/dev/loop{}", ioctl(control.get(), LOOP_CTL_GET_FREE))};
    device.handle = UniqueFd(open(device.path.c_str(), O_RDONLY | O_CLOEXEC));
    if (device.handle && ioctl(device.handle.get(), LOOP_CONFIGURE, &config) == 0) return device;
    // Another process may take the free device first.
    if (errno != EBUSY) return Error::FromErrno("set up " + device.path).As(Code::kSystem);
  }
}

std::string PathThrough(int fd) {
  return fmt::format("/proc/self/fd/{}", fd);
}

Status MountLayer(int layer, const std::string& folder) {
  // Since Linux 6.12 a file will do, which saves milliseconds for each layer.
  if (mount(PathThrough(layer).c_str(), folder.c_str(), "erofs", kMountFlags, nullptr) == 0) {
    return Ok{};
  }
  const LoopDevice device = TRY(AttachLoopDevice(layer));
  if (mount(device.path.c_str(), folder.c_str(), "erofs", kMountFlags, nullptr) == 0) return Ok{};
  return Error::FromErrno("mount a layer").Hint("the kernel needs EROFS: try `modprobe erofs`");
}

bool IsOurMount(const Path& folder) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"),
                                                    endmntent);
  std::array<char, 4 * PATH_MAX> buffer{};
  mntent entry{};
  bool is_ours = false;
  while (table && getmntent_r(table.get(), &entry, buffer.data(), buffer.size()) != nullptr) {
    if (folder == entry.mnt_dir)
      is_ours = std::string_view(entry.mnt_fsname).starts_with(kSourcePrefix);
  }
  return is_ours;
}

}  // namespace

LowerMounts::~LowerMounts() {
  for (const Point& point : points_) {
    umount2(point.folder.c_str(), MNT_DETACH);
    rmdir(point.folder.c_str());
  }
}

Result<std::string> LowerMounts::Mount(const std::vector<int>& layers, const Path& staging) {
  // A read-only overlay needs two folders, so a lone layer gets an empty one below it.
  while (points_.size() < std::max<std::size_t>(layers.size(), 2)) {
    std::string name = staging / ".tidegate-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) return Error::FromErrno("create " + name);
    points_.push_back({.folder = std::move(name)});
  }
  // Setting up a loop device is mostly waiting.
  constexpr std::size_t kLayersAtOnce = 8;
  std::vector<Status> mounted(layers.size(), Ok{});
  ParallelFor(layers.size(), kLayersAtOnce, [&](std::size_t i) {
    mounted[i] = MountLayer(layers[layers.size() - 1 - i], points_[i].folder);
  });
  for (const Status& each : mounted) TRY(each);

  // These paths need no escaping, and are short enough for all to fit in a page of options.
  std::vector<std::string> topmost_first;
  for (Point& point : points_) {
    point.root = UniqueFd(open(point.folder.c_str(), O_PATH | O_CLOEXEC));
    if (!point.root) return Error::FromErrno("open " + point.folder);
    topmost_first.push_back(PathThrough(point.root.get()));
  }
  return "lowerdir=" + Join(topmost_first, ":");
}

Status MountLayers(const std::vector<UniqueFd>& layers, const Digest& image, const Path& folder,
                   const Path& staging) {
  TRY(RequireRoot());
  TRY(MakeDirectories(folder));
  if (!TRY(ListDirectory(folder)).empty()) {
    return Error(Code::kBadInput, "{} is not empty", folder.string())
        .Hint("name an empty or new folder");
  }
  std::vector<int> files(layers.size());
  std::ranges::transform(layers, files.begin(), &UniqueFd::get);
  LowerMounts mounts;
  const std::string options = TRY(mounts.Mount(files, staging));
  const std::string source = std::string(kSourcePrefix) + image.ToString();
  if (mount(source.c_str(), folder.c_str(), "overlay", kMountFlags, options.c_str()) != 0) {
    return Error::FromErrno("mount the image at " + folder.string());
  }
  return Ok{};
}

Status UnmountLayers(const Path& folder) {
  std::error_code ignored;
  const Path real = std::filesystem::canonical(folder, ignored);
  if (!IsOurMount(real)) {
    return Error(Code::kBadInput, "no tidegate image is mounted at {}", folder.string())
        .Hint("`findmnt -t overlay` lists what is mounted");
  }
  TRY(RequireRoot());
  if (umount2(real.c_str(), UMOUNT_NOFOLLOW) != 0) {
    return Error::FromErrno("unmount " + folder.string()).Hint("stop what is using it, then retry");
  }
  return Ok{};
}

}  // namespace tidegate
