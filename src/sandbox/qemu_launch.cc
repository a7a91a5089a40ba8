#include "sandbox/qemu_launch.h"

#include <fcntl.h>

#include <array>

#include "core/embedded.h"
#include "sandbox/cpio.h"
#include "sandbox/qemu_installation.h"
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

void AddBoard(JailPlan& plan, const QemuInstallation& qemu, const Hardware& machine) {
  // Debian's kernel finds virtio-mmio devices through ACPI alone, not on its command line.
  AddOption(plan, "-machine", "microvm,acpi=on,rtc=on,pit=on,pic=on");
  AddOption(plan, "-L", qemu.bios.parent_path());
  AddOption(plan, "-bios", qemu.bios);
  AddOption(plan, "-accel", std::string(NameOf(machine.accelerator)));
  const bool kvm = machine.accelerator == Accelerator::kKvm;
  // Nested virtualisation would only open more of the host's kernel to the guest.
  AddOption(plan, "-cpu", kvm ? "host,vmx=off,svm=off" : "max");
  if (kvm) plan.devices.emplace_back("/dev/kvm");
  AddOption(plan, "-smp", std::to_string(machine.cpus));
  AddOption(plan, "-m", fmt::format("{}M", machine.ram_mib));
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

void AddChannels(JailPlan& plan, int port_fd, int log_fd) {
  AddOption(plan, "-chardev", fmt::format("socket,id=log,fd={}", PassDescriptor(plan, log_fd)));
  AddOption(plan, "-serial", "chardev:log");
  AddOption(plan, "-chardev", fmt::format("socket,id=port,fd={}", PassDescriptor(plan, port_fd)));
  AddOption(plan, "-device", "virtio-serial-device,max_ports=2");
  AddOption(plan, "-device", "virtserialport,chardev=port");
}

void AddDisk(JailPlan& plan, int fd, const std::string& serial) {
  const std::size_t number = PassDescriptor(plan, fd);
  AddOption(plan, "-add-fd", fmt::format("fd={0},set={0}", number));
  AddOption(plan, "-blockdev",
            fmt::format("driver=file,node-name={},filename=/dev/fdset/{},read-only=on,locking=off",
                        serial, number));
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

Result<Jail> LaunchQemu(const GuestKernel& kernel, const Hardware& machine, int port_fd,
                        int log_fd) {
  const QemuInstallation qemu = TRY(FindQemu());
  JailPlan plan{.program = qemu.program,
                .arguments = {"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"},
                .host_files = qemu.support_files,
                .log_fd = log_fd};
  AddOption(plan, "-sandbox",
            "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
  AddBoard(plan, qemu, machine);
  TRY(AddKernel(plan, kernel, machine.accelerator));
  AddChannels(plan, port_fd, log_fd);
  std::vector<UniqueFd> disks;
  for (const int layer : machine.layers) {
    disks.push_back(TRY(ReopenReadOnly(layer)));
    AddDisk(plan, disks.back().get(), wire::LayerSerial(disks.size() - 1));
  }
  return Jail::Start(plan);
}

}  // namespace tidegate
