#include "sandbox/qemu_launch.h"

#include <fcntl.h>

#include <array>
#include <chrono>
#include <limits>
#include <thread>

#include "core/embedded.h"
#include "core/process.h"
#include "core/text.h"
#include "sandbox/wire_disks.h"

namespace tidegate {
namespace {

struct Reading {
  std::uint64_t ticks = 0;
  std::chrono::steady_clock::time_point time;
};

/// Keeps the quickest of several tries, since an interruption would set the two clocks apart.
Reading ReadBothClocks() {
  Reading best;
  std::uint64_t best_span = std::numeric_limits<std::uint64_t>::max();
  for (int attempt = 0; attempt < 16; ++attempt) {
    const std::uint64_t before = __builtin_ia32_rdtsc();
    const auto time = std::chrono::steady_clock::now();
    const std::uint64_t span = __builtin_ia32_rdtsc() - before;
    if (span < best_span) {
      best_span = span;
      best = {before + span / 2, time};
    }
  }
  return best;
}

std::uint64_t MeasureKhz() {
  const Reading start = ReadBothClocks();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const Reading end = ReadBothClocks();
  const std::chrono::duration<double, std::milli> elapsed = end.time - start.time;
  return static_cast<std::uint64_t>(static_cast<double>(end.ticks - start.ticks) / elapsed.count());
}

/// The rate of the host's time-stamp counter, which an emulated guest reads as its own. Measured on
/// the first call, in 10 ms: /proc/cpuinfo has only the rate of the moment, which may differ.
std::uint64_t HostTscKhz() {
  static const std::uint64_t khz = MeasureKhz();
  return khz;
}

constexpr std::string_view kProgramName = "qemu-system-x86_64";

/// Asks the dynamic loader, as ldd does. Its lines read "libz.so.1 => /lib/libz.so.1 (0x…)".
Result<std::vector<Path>> LibrariesOf(const Path& program) {
  // A static program ignores the variable and runs, so give it something harmless to do.
  const ProcessOutput listing = TRY(RunProcess({.program = program,
                                                .arguments = {"-version"},
                                                .environment = {"LD_TRACE_LOADED_OBJECTS=1"}}));
  std::vector<Path> libraries;
  for (const std::string_view word : Words(listing.out)) {
    if (word.starts_with('/')) libraries.emplace_back(word);
  }
  return libraries;
}

Result<QemuInstallation> Locate() {
  const std::optional<Path> found = FindProgram(kProgramName);
  if (!found) return Error(Code::kUnavailable, "QEMU ({}) is not installed", kProgramName);
  std::error_code error;
  QemuInstallation qemu{.program = std::filesystem::canonical(*found, error)};
  if (error) {
    return Error(Code::kUnavailable, "cannot find {}: {}", found->string(), error.message());
  }
  qemu.support_files = TRY(LibrariesOf(qemu.program));

  const Path prefix = qemu.program.parent_path().parent_path();
  const Path firmware = prefix / "share/qemu";
  qemu.bios = firmware / "qboot.rom";
  for (const Path& file : {qemu.bios, firmware / "pvh.bin"}) {
    if (!Exists(file)) {
      return Error(Code::kUnavailable, "QEMU's firmware {} is missing", file.string());
    }
    qemu.support_files.push_back(file);
  }
  // Only some builds and versions have these.
  constexpr std::string_view kTcgModule = "qemu/accel-tcg-x86_64.so";
  for (const Path& file :
       {prefix / "lib/x86_64-linux-gnu" / kTcgModule, prefix / "lib" / kTcgModule,
        prefix / "lib64" / kTcgModule, firmware / "kvmvapic.bin", Path("/etc/ld.so.cache")}) {
    if (Exists(file)) qemu.support_files.push_back(file);
  }
  return qemu;
}

}  // namespace

Result<QemuInstallation> FindQemu() {
  return Locate().Hint("sudo apt-get install --no-install-recommends qemu-system-x86");
}

namespace {

void AddOption(JailPlan& plan, std::string name, std::string value) {
  plan.arguments.push_back(std::move(name));
  plan.arguments.push_back(std::move(value));
}

/// Returns the number that QEMU will know the descriptor by.
std::size_t PassDescriptor(JailPlan& plan, int fd) {
  plan.fds.push_back(fd);
  return JailPlan::kFirstFd + plan.fds.size() - 1;
}

void AddBoard(JailPlan& plan, const QemuInstallation& qemu, const Hardware& hardware) {
  // Debian's kernel finds virtio-mmio devices through ACPI alone, not on its command line.
  AddOption(plan, "-machine", "microvm,acpi=on,rtc=on,pit=on,pic=on");
  // Merged pages would let one guest sense what another holds, and a core file would keep it.
  AddOption(plan, "-machine", "mem-merge=off,dump-guest-core=off");
  AddOption(plan, "-L", qemu.bios.parent_path());
  AddOption(plan, "-bios", qemu.bios);
  AddOption(plan, "-accel", std::string(NameOf(hardware.accelerator)));
  const bool kvm = hardware.accelerator == Accelerator::kKvm;
  // Nested virtualisation would only open more of the host's kernel to the guest.
  AddOption(plan, "-cpu", kvm ? "host,vmx=off,svm=off" : "max");
  if (kvm) plan.devices.emplace_back("/dev/kvm");
  AddOption(plan, "-smp", std::to_string(hardware.cpus));
  AddOption(plan, "-m", fmt::format("{}M", hardware.ram_mib));
}

void AddRamFile(JailPlan& plan, const Hardware& hardware, const Origin& origin) {
  plan.stand_in_fd = origin.ram_fd;
  AddOption(plan, "-object",
            fmt::format("memory-backend-file,id=ram,size={}M,mem-path=/ram,share={}",
                        hardware.ram_mib, origin.kernel != nullptr ? "on" : "off"));
  AddOption(plan, "-machine", "memory-backend=ram");
}

std::string KernelCommandLine(Accelerator accelerator) {
  // A panic reboots at once, by triple fault, and -no-reboot turns that into QEMU's exit.
  std::string line = "console=ttyS0 quiet panic=-1 reboot=t cryptomgr.notests";
  // Emulation is too uneven for the kernel to calibrate its clock, and it hangs trying.
  if (accelerator == Accelerator::kTcg) {
    line += fmt::format(" tsc_early_khz={} tsc=reliable", HostTscKhz());
  }
  return line;
}

Status AddKernel(JailPlan& plan, const GuestKernel& kernel, Accelerator accelerator) {
  const std::array init = {CpioFile{"init", std::string(GuestInit()), /*executable=*/true}};
  const Content init_archive(TRY(WriteCpio(init)));
  plan.copied_files = {{"/vmlinux", {kernel.image}},
                       {"/initramfs", {kernel.modules, init_archive}}};
  AddOption(plan, "-kernel", "/vmlinux");
  AddOption(plan, "-initrd", "/initramfs");
  AddOption(plan, "-append", KernelCommandLine(accelerator));
  return Ok{};
}

void AddChannels(JailPlan& plan, const Channels& channels) {
  const auto add_socket = [&](std::string_view name, int fd) {
    AddOption(plan, "-chardev", fmt::format("socket,id={},fd={}", name, PassDescriptor(plan, fd)));
  };
  add_socket("log", channels.log_fd);
  AddOption(plan, "-serial", "chardev:log");
  add_socket("monitor", channels.monitor_fd);
  AddOption(plan, "-mon", "chardev=monitor,mode=control");
  add_socket("port", channels.port_fd);
  AddOption(plan, "-device", "virtio-serial-device,max_ports=2");
  AddOption(plan, "-device", "virtserialport,chardev=port");
}

/// Adds the disks to a plan, and keeps their files open until the jail has them.
class DiskFiles {
 public:
  explicit DiskFiles(JailPlan& plan) : plan_(plan) {}

  /// A VMDK descriptor is a list of files to be read as one disk. QEMU takes a FLAT one's bytes as
  /// they are, and gives zeros past its end.
  Status AddLayers(const std::vector<int>& layers) {
    if (layers.empty()) return AddEmpty(wire::kLayersDisk);
    const UniqueFd descriptor = TRY(CreateMemoryFile(""));
    std::vector<std::string> slots = {TRY(Pass(descriptor.get()))};
    for (const int layer : layers) slots.push_back(TRY(Pass(layer)));

    constexpr std::uint64_t kSectorBytes = 512;
    std::string text =
        "# Disk DescriptorFile\nversion=1\nCID=1\nparentCID=ffffffff\n"
        "createType=\"monolithicFlat\"\n";
    std::string options = "if=none,driver=vmdk,file.locking=off,file.filename=" + slots.front();
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const std::uint64_t size_bytes =
          slot == layers.size() ? wire::kDiskBytes - (slot * wire::kSlotBytes) : wire::kSlotBytes;
      text += fmt::format("RW {} FLAT \"{}\" 0\n", size_bytes / kSectorBytes, slots[slot]);
      options += fmt::format(",extents.{}.locking=off", slot);
    }
    TRY(WriteAll(descriptor.get(), text));
    // -blockdev has no way to give options to extents.
    AddOption(plan_, "-drive", fmt::format("{},id={},read-only=on", options, wire::kLayersDisk));
    AddDevice(wire::kLayersDisk);
    return Ok{};
  }

  Status AddServed(int fd) {
    if (fd < 0) return AddEmpty(wire::kServedFilesDisk);
    return Add(wire::kServedFilesDisk, "driver=file,locking=off,filename=" + TRY(Pass(fd)));
  }

 private:
  /// Returns QEMU's name for the file.
  Result<std::string> Pass(int fd) {
    // The caller's descriptor may allow writing, which QEMU must not get.
    UniqueFd file(open(fmt::format("/proc/self/fd/{}", fd).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return Error::FromErrno("open a layer for the microVM");
    const std::size_t number = PassDescriptor(plan_, file.get());
    files_.push_back(std::move(file));
    AddOption(plan_, "-add-fd", fmt::format("fd={0},set={0}", number));
    return fmt::format("/dev/fdset/{}", number);
  }

  Status AddEmpty(std::string_view serial) {
    return Add(serial, fmt::format("driver=null-co,size={},read-zeroes=on", wire::kDiskBytes));
  }

  Status Add(std::string_view serial, const std::string& options) {
    AddOption(plan_, "-blockdev", fmt::format("{},node-name={},read-only=on", options, serial));
    AddDevice(serial);
    return Ok{};
  }

  void AddDevice(std::string_view serial) {
    AddOption(plan_, "-device", fmt::format("virtio-blk-device,drive={0},serial={0}", serial));
  }

  JailPlan& plan_;
  std::vector<UniqueFd> files_;
};

}  // namespace

std::string_view GuestInit() {
  return EMBEDDED_FILE(guest_init);
}

Result<Jail> LaunchQemu(const QemuInstallation& qemu, const Hardware& hardware,
                        const Origin& origin, const Channels& channels) {
  JailPlan plan{.program = qemu.program,
                .arguments = {"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"},
                .host_files = qemu.support_files,
                .log_fd = channels.log_fd};
  AddOption(plan, "-sandbox",
            "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
  AddBoard(plan, qemu, hardware);
  if (origin.ram_fd >= 0) AddRamFile(plan, hardware, origin);
  if (origin.kernel != nullptr) {
    TRY(AddKernel(plan, *origin.kernel, hardware.accelerator));
  } else {
    AddOption(plan, "-incoming", "defer");
  }
  AddChannels(plan, channels);
  DiskFiles disks(plan);
  TRY(disks.AddLayers(hardware.layers));
  TRY(disks.AddServed(hardware.served_fd));
  return Jail::Start(plan);
}

}  // namespace tidegate
