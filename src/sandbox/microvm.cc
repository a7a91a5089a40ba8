#include "sandbox/microvm.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <thread>

#include "sandbox/task_session.h"
#include "sandbox/vm.h"
#include "store/home_folder.h"

namespace tidegate {
namespace {

constexpr std::size_t kKeptSnapshots = 6;

/// A guest holds on to the features and the clock rate of the processor that it booted on.
std::string HostProcessor() {
  std::ifstream info("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("flags")) description += line;
  }
  return description;
}

Result<std::string> SnapshotName(const QemuInstallation& qemu, const Hardware& hardware,
                                 const KernelSource& kernel) {
  struct stat program{};
  if (stat(qemu.program.c_str(), &program) != 0) return Error::FromErrno("inspect QEMU");
  return Digest::Of(fmt::format("{} {} {} {} {} {} {} {} {}", kernel.id, GuestInitDigest().Hex(),
                                qemu.program.string(), program.st_size, program.st_mtime,
                                NameOf(hardware.accelerator), hardware.ram_mib, hardware.cpus,
                                HostProcessor()))
      .Hex();
}

/// A VM that has a removed file open goes on with it.
Status RemoveLeastUsed(const Path& folder) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> files;
  std::error_code ignored;
  for (const Path& file : TRY(ListOwnEntries(folder))) {
    files.emplace_back(std::filesystem::last_write_time(file, ignored), file);
  }
  std::ranges::sort(files, std::greater<>());
  for (; files.size() > kKeptSnapshots; files.pop_back()) {
    std::filesystem::remove(files.back().second, ignored);
  }
  return Ok{};
}

/// Tells a file from one that has replaced it. 0 if there is none.
ino_t InodeAt(const Path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Restores a VM from the snapshot for this hardware, which it makes first if there is no sound
/// one. Of several threads and processes that need the same, one makes it and the others wait.
Result<Vm> RestoreFromCache(const SnapshotCache& cache, const QemuInstallation& qemu,
                            const Hardware& hardware, const KernelSource& kernel) {
  const Path path = cache.folder / TRY(SnapshotName(qemu, hardware, kernel));
  const ino_t tried = InodeAt(path);
  if (const Result<SnapshotFile> known = SnapshotFile::Open(path)) {
    utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
    if (Result<Vm> vm = RestoreVm(qemu, hardware, *known)) return vm;
  }

  UniqueFd collector_held_off = TRY(LockPath(cache.staging, LockMode::kShared));
  TRY(MakeDirectories(cache.folder));
  UniqueFd only_maker = TRY(LockPath(cache.folder, LockMode::kExclusive));
  if (const ino_t found = InodeAt(path); found == 0 || found == tried) {
    const SavedVm saved = TRY(BootAndSaveVm(qemu, hardware, TRY(kernel.open())));
    TRY(WriteSnapshot(path, cache.staging, saved.ram.get(), saved.state));
  }
  const SnapshotFile made = TRY(SnapshotFile::Open(path));
  TRY(RemoveLeastUsed(cache.folder));
  only_maker.Close();
  collector_held_off.Close();
  return RestoreVm(qemu, hardware, made);
}

/// Rounds up, so that few snapshots serve all limits. Then adds room for the kernel, its page
/// tables and the init, so that a task meets its own limit before the VM runs out.
std::int64_t RamFor(std::int64_t task_memory_mib) {
  const std::int64_t rounded = std::bit_ceil(std::max<std::uint64_t>(task_memory_mib, 256));
  return rounded + rounded / 32 + 160;
}

/// Boots if `cache` is null.
Result<Vm> StartVm(const KernelSource& kernel, const Hardware& hardware,
                   const SnapshotCache* cache) {
  const QemuInstallation qemu = TRY(FindQemu());
  if (cache == nullptr) return BootVm(qemu, hardware, TRY(kernel.open()));
  Result<Vm> restored = RestoreFromCache(*cache, qemu, hardware, kernel);
  if (restored) return restored;
  // As isolated, only slower. If this fails too, the snapshot was not at fault.
  Vm booted = TRY(BootVm(qemu, hardware, TRY(kernel.open())));
  if (cache->on_unusable) cache->on_unusable(restored.error());
  return booted;
}

Result<TaskOutcome> RunInNewVm(const KernelSource& kernel, Accelerator accelerator,
                               const SnapshotCache* cache, const Task& task) {
  TRY(CheckTask(task));
  UniqueFd served;
  if (!task.served.empty()) served = TRY(WriteServedDisk(task.served));
  const Hardware hardware{.accelerator = accelerator,
                          .ram_mib = RamFor(task.limits.memory_mib),
                          .cpus = task.limits.cpus,
                          .layers = task.layers,
                          .served_fd = served.get()};
  Vm vm = TRY(StartVm(kernel, hardware, cache));
  return RunTaskSession(vm.link, task);
}

}  // namespace

Digest GuestInitDigest() {
  static const Digest digest = Digest::Of(GuestInit());
  return digest;
}

Result<TaskOutcome> RunInMicroVm(const KernelSource& kernel, Accelerator accelerator,
                                 const Task& task) {
  return RunInNewVm(kernel, accelerator, nullptr, task);
}

Result<TaskOutcome> RunFromSnapshot(const KernelSource& kernel, Accelerator accelerator,
                                    const SnapshotCache& cache, const Task& task) {
  return RunInNewVm(kernel, accelerator, &cache, task);
}

Status TryKvm(const GuestKernel& kernel) {
  return OutrunEmulation(TRY(FindQemu()), {.accelerator = Accelerator::kKvm, .ram_mib = RamFor(0)},
                         kernel);
}

Result<UniqueFd> TakeVmSlot(const Path& folder, std::size_t count) {
  TRY(MakeDirectories(folder));
  // No call waits for the first of several locks. So one waiter polls, and the rest queue behind
  // it.
  const UniqueFd head_of_queue = TRY(LockPath(folder, LockMode::kExclusive));
  while (true) {
    for (std::size_t index = 0; index < count; ++index) {
      const Path path = folder / std::to_string(index);
      UniqueFd slot(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
      if (slot && flock(slot.get(), LOCK_EX | LOCK_NB) == 0) return slot;
      if (errno != EWOULDBLOCK) return Error::FromErrno("lock " + path.string());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace tidegate
