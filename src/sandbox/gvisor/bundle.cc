#include "sandbox/gvisor/bundle.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "core/atomic_file.h"
#include "core/embedded.h"
#include "core/json_writer.h"
#include "core/target.h"
#include "core/text.h"
#include "core/unicode.h"
#include "imagebuild/layer_mount.h"

namespace tidegate {
namespace {

Status MountAt(const Path& folder, const char* type, const std::string& options) {
  if (mount("tidegate", folder.c_str(), type, MS_NOSUID | MS_NODEV, options.c_str()) == 0) {
    return Ok{};
  }
  return Error::FromErrno(fmt::format("mount {} at {}", type, folder.string()));
}

/// Whatever the umask.
Status MakeFolderWithMode(const Path& folder, mode_t mode, uid_t owner = 0) {
  TRY(MakeDirectories(folder));
  if (chown(folder.c_str(), owner, owner) == 0 && chmod(folder.c_str(), mode) == 0) return Ok{};
  return Error::FromErrno("set up " + folder.string());
}

}  // namespace

Bundle::~Bundle() {
  // This takes the mounts below it along, and any loop devices then free themselves.
  if (is_mounted_) umount2(folder_.c_str(), MNT_DETACH);
}

Status Bundle::Mount(const Task& task) {
  if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) {
    return Error::FromErrno("make a mount namespace")
        .Hint("gVisor needs CAP_SYS_ADMIN; the microVM does not");
  }
  TRY(MountAt(folder_, "tmpfs", "mode=700"));
  is_mounted_ = true;
  LowerMounts layers;
  return MountRoot(TRY(layers.Mount(task.layers, folder_)), task.limits);
}

Status Bundle::MountRoot(const std::string& lower_option, const TaskLimits& limits) const {
  const Path scratch = folder_ / "scratch";
  const std::int64_t size_mib = limits.scratch_mib > 0 ? limits.scratch_mib : limits.memory_mib / 2;
  TRY(MakeDirectories(scratch));
  // An empty file takes no block, but about a kibibyte of the kernel's memory.
  TRY(MountAt(scratch, "tmpfs", fmt::format("mode=755,size={0}m,nr_inodes={0}k", size_mib)));
  for (const char* name : {"work", "upper", "upper/etc", "upper/home"}) {
    TRY(MakeFolderWithMode(scratch / name, 0755));
  }
  TRY(MakeFolderWithMode(scratch / "upper/home/sandbox", 0755, kSandboxUid));
  for (const char* name : {"tmp", "shm"}) TRY(MakeFolderWithMode(scratch / name, 01777));

  TRY(ReplaceFile(scratch / "upper/etc/statx-shim.so", EMBEDDED_FILE(statx_shim)));
  TRY(ReplaceFile(scratch / "upper/etc/ld.so.preload", "/etc/statx-shim.so\n"));

  TRY(MakeDirectories(folder_ / "rootfs"));
  // Through a descriptor, the path needs no escaping.
  const UniqueFd base(open(folder_.c_str(), O_PATH | O_CLOEXEC));
  return MountAt(folder_ / "rootfs", "overlay",
                 fmt::format("redirect_dir=on,{0},upperdir={1}/upper,workdir={1}/work",
                             lower_option, fmt::format("/proc/self/fd/{}/scratch", base.get())));
}

bool Bundle::OpensAsFolder(const std::string& path, std::uint64_t resolve_flags) const {
  const UniqueFd root(open((folder_ / "rootfs").c_str(), O_PATH | O_CLOEXEC));
  const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = resolve_flags};
  const long found = syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how);
  return static_cast<bool>(UniqueFd(static_cast<int>(found)));
}

bool Bundle::HasFolder(const std::string& path) const {
  return OpensAsFolder(path, RESOLVE_IN_ROOT);
}

Result<Path> Bundle::FolderAt(const std::string& path) const {
  const Path relative = Path(path).relative_path();
  if (OpensAsFolder(relative / ".", RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS)) {
    return folder_ / "rootfs" / relative;
  }
  return Error(Code::kUnavailable, "{} is gone, or is not a folder of its own", path);
}

Bundle::Scratch Bundle::MeasureScratch() const {
  struct statvfs space{};
  if (statvfs((folder_ / "scratch").c_str(), &space) != 0) return {};
  return {(space.f_blocks - space.f_bfree) * space.f_frsize,
          space.f_bfree == 0 || space.f_ffree == 0};
}

namespace {

/// The image's shell is process 1. It reaps orphans, outlives a Ctrl-C, keeps its own remarks to
/// itself, and ends as the command does.
constexpr std::string_view kInitScript =
    R"(trap : INT QUIT; exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit)";
constexpr int kOpenFilesLimit = 65536;

/// env gives the command exactly its variables, where runsc and the shell would each add some.
std::vector<std::string> InitArguments(const TaskStep& step) {
  std::vector<std::string> arguments = {"/bin/sh", "-c", std::string(kInitScript), "init"};
  arguments.insert(arguments.end(), {"/usr/bin/env", "-i", "--"});
  arguments.insert(arguments.end(), step.environment.begin(), step.environment.end());
  // env would take such a name for one more variable.
  if (Contains(step.command.front(), "=")) {
    arguments.insert(arguments.end(), {"/usr/bin/nice", "-n0", "--"});
  }
  arguments.insert(arguments.end(), step.command.begin(), step.command.end());
  return arguments;
}

Json ResourceLimits(const TaskLimits& limits) {
  const auto limit = [](const char* type, std::int64_t value) {
    return Json::Object({{"type", type}, {"hard", value}, {"soft", value}});
  };
  Json all = Json::Array({limit("RLIMIT_NOFILE", kOpenFilesLimit)});
  // One more, for the shell.
  if (limits.processes > 0) all.Push(limit("RLIMIT_NPROC", limits.processes + 1));
  return all;
}

Json SharedFolder(const char* destination, const Path& source) {
  return Json::Object({{"destination", destination},
                       {"type", "bind"},
                       {"source", source.string()},
                       {"options", Json::Array({"bind", "rw", "nosuid", "nodev"})}});
}

}  // namespace

Result<std::string> ContainerConfig(const Task& task, const TaskStep& step, const Path& bundle) {
  const std::vector<std::string> arguments = InitArguments(step);
  for (const std::string& argument : arguments) {
    if (IsUtf8(argument)) continue;
    return Error(Code::kBadInput, "gVisor takes only UTF-8 in a command and its variables")
        .Hint("pass other bytes in a file, or use the microVM");
  }
  const Json process = Json::Object(
      {{"terminal", static_cast<bool>(task.terminal)},
       {"user", Json::Object({{"uid", kSandboxUid}, {"gid", kSandboxUid}, {"umask", 022}})},
       {"args", arguments},
       {"cwd", task.workdir},
       {"capabilities", Json::Object()},
       {"rlimits", ResourceLimits(task.limits)},
       {"noNewPrivileges", true}});
  const Json mounts = Json::Array({SharedFolder("/tmp", bundle / "scratch/tmp"),
                                   SharedFolder("/dev/shm", bundle / "scratch/shm")});
  return Json::Object({{"ociVersion", "1.0.2"},
                       {"hostname", "sandbox"},
                       {"root", Json::Object({{"path", "rootfs"}, {"readonly", false}})},
                       {"process", process},
                       {"mounts", mounts},
                       {"linux", Json::Object()}})
      .Compact();
}

}  // namespace tidegate
