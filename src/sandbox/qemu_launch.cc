#include "sandbox/qemu_launch.h"

#include <fcntl.h>

#include <array>

#include "core/embedded.h"
#include "core/limits.h"
#include "sandbox/cpio.h"
#include "sandbox/tsc.h"
#include "sandbox/wire.h"

namespace tidegate {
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

/// These two return the options of a block device.
std::string FileDisk(JailPlan& plan, int fd) {
  const std::size_t number = PassDescriptor(plan, fd);
  AddOption(plan, "-add-fd", fmt::format("fd={0},set={0}", number));
  return fmt::format("driver=file,filename=/dev/fdset/{},locking=off", number);
}

std::string EmptyDisk() {
  return fmt::format("driver=null-co,size={},read-zeroes=on", 1024 * limits::kGiB);
}

void AddDisk(JailPlan& plan, const std::string& options, const std::string& serial) {
  AddOption(plan, "-blockdev", fmt::format("{},node-name={},read-only=on", options, serial));
  AddOption(plan, "-device", fmt::format("virtio-blk-device,drive={0},serial={0}", serial));
}

/// The caller's descriptor may allow writing, which QEMU must not get.
Result<UniqueFd> ReopenReadOnly(int fd) {
  UniqueFd file(open(fmt::format("/proc/self/fd/{}", fd).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return Error::FromErrno("open a layer for the microVM");
  return file;
}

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
  std::vector<UniqueFd> files;
  for (std::size_t index = 0; index < wire::kDisks; ++index) {
    const bool has_file = index < hardware.disks.size() && hardware.disks[index] >= 0;
    if (has_file) files.push_back(TRY(ReopenReadOnly(hardware.disks[index])));
    AddDisk(plan, has_file ? FileDisk(plan, files.back().get()) : EmptyDisk(),
            wire::DiskSerial(index));
  }
  return Jail::Start(plan);
}

}  // namespace tidegate
