// Process 1 of a microVM: it takes one task from the host, runs it, and reports back.

#include <fcntl.h>
#include <linux/random.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>

#include <cstdio>
#include <ctime>
#include <string_view>

#include "sandbox/guest/change_report.h"
#include "sandbox/guest/os/root_filesystem.h"
#include "sandbox/guest/os/system.h"
#include "sandbox/guest/step_runner.h"
#include "sandbox/wire.h"

namespace tidegate::guest {
namespace {

void LoadModules() {
  for (const std::string& name : NamesIn("/")) {
    if (!name.ends_with(".ko")) continue;
    const UniqueFd module = Open("/" + name, O_RDONLY);
    Check(syscall(SYS_finit_module, module.get(), "", 0), "load", name);
  }
}

/// A task that took over the kernel could forge its own report, so close the usual ways in.
void NarrowKernel() {
  WriteSetting("/proc/sys/kernel/modules_disabled", "1");
  WriteSetting("/proc/sys/user/max_user_namespaces", "0");
}

void RaiseLoopback() {
  const UniqueFd handle(Check(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "create a socket"));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_UP;
  Check(ioctl(handle.get(), SIOCSIFFLAGS, &request), "raise the loopback interface");
}

/// Address layouts follow, and so does the boot id, which the kernel draws when it is first read.
void SeedRandomness(std::string_view entropy) {
  // A rand_pool_info: the bits to credit, the bytes that follow, and those bytes.
  const int size = static_cast<int>(entropy.size());
  const std::string request = wire::BytesOf(size * 8) + wire::BytesOf(size) + std::string(entropy);
  const UniqueFd device = Open("/dev/urandom", O_WRONLY);
  Check(ioctl(device.get(), RNDADDENTROPY, request.data()), "add entropy");
  Check(ioctl(device.get(), RNDRESEEDCRNG), "reseed the random numbers");
}

void SetClock(std::uint64_t unix_time_ns) {
  constexpr std::uint64_t kSecondNs = 1'000'000'000;
  const timespec now{.tv_sec = static_cast<time_t>(unix_time_ns / kSecondNs),
                     .tv_nsec = static_cast<long>(unix_time_ns % kSecondNs)};
  Check(clock_settime(CLOCK_REALTIME, &now), "set the clock");
}

/// Does all that is the same for every task: kernel filesystems, modules, host name and loopback.
void PrepareMachine() {
  umask(022);
  Mount("devtmpfs", "/dev", "devtmpfs", 0);
  Mount("proc", "/proc", "proc", 0);
  Mount("sysfs", "/sys", "sysfs", 0);
  // Without that option, each process that joins a group waits tens of milliseconds for RCU.
  Mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, "favordynmods");
  LoadModules();
  NarrowKernel();
  constexpr std::string_view kHostName = "sandbox";
  Check(sethostname(kHostName.data(), kHostName.size()), "set the host name");
  RaiseLoopback();
}

/// Takes the payload of Message::kWake. Every VM that is restored from one snapshot has the same
/// random numbers and the same time until then.
void Wake(std::string_view payload) {
  const std::optional<std::uint64_t> unix_time_ns = wire::Take<std::uint64_t>(payload);
  if (!unix_time_ns || payload.empty()) throw std::runtime_error("got no time and randomness");
  SeedRandomness(payload);
  SetClock(*unix_time_ns);
}

std::string Expect(HostPort& host, wire::Message message) {
  wire::Frame frame = host.Receive();
  if (frame.message != message) throw std::runtime_error("got a message out of turn");
  return std::move(frame.payload);
}

bool Succeeded(const wire::Finished& finished) {
  return finished.ending == wire::Ending::kExited && finished.exit_status == 0;
}

wire::Finished RunTask(HostPort& host, TaskGroup& group, RootFilesystem& root,
                       const wire::Task& task) {
  group.Limit(task.limits);
  UniqueFd served_disk;
  if (!task.observation.served.empty()) served_disk = root.OpenServedDisk();
  root.Enter(task.layer_count, task.limits.scratch_bytes);
  if (!IsFolder(task.workdir)) {
    throw Refusal("the working directory " + task.workdir + " is not a folder in the sandbox");
  }
  std::optional<Watcher> watcher;
  if (task.is_observed) watcher.emplace(host, task, root, served_disk.get());

  const bool has_scope = !task.scope.folder.empty();
  const FolderStamps before = has_scope ? ListFolder(task.scope) : FolderStamps();
  StepRunner runner(host, task, group, root, watcher ? &*watcher : nullptr);
  wire::Finished finished;
  for (const wire::Step& step : task.steps) {
    finished = runner.Run(step);
    if (!Succeeded(finished)) break;
  }
  if (watcher) watcher->Finish(group.Usage());
  if (!has_scope || !(Succeeded(finished) || task.always_reports_changes)) return finished;
  try {
    ReportChanges(host, task.scope.folder, before, ListFolder(task.scope));
    finished.has_changes = 1;
  } catch (const std::exception&) {
    // How a task failed says more than that its changes cannot be told.
    if (Succeeded(finished)) throw;
  }
  return finished;
}

void Serve() {
  PrepareMachine();
  TaskGroup group;
  RootFilesystem root;
  HostPort host = HostPort::Connect();
  // A snapshot is taken here, so what comes before costs a task nothing.
  host.Send(wire::Message::kReady);
  Wake(Expect(host, wire::Message::kWake));
  host.Send(wire::Message::kReady);
  const wire::Task task = wire::DecodeTask(Expect(host, wire::Message::kTask)).value();
  try {
    host.Send(wire::Message::kFinished, wire::BytesOf(RunTask(host, group, root, task)));
  } catch (const Refusal& refusal) {
    host.Send(wire::Message::kRefused, refusal.what());
  } catch (const std::exception& error) {
    host.Send(wire::Message::kFailed, error.what());
  }
  // The host ends the VM. Stopping it from here could lose frames that QEMU has yet to pass on.
  while (true) host.Receive();
}

}  // namespace

}  // namespace tidegate::guest

int main() {
  try {
    tidegate::guest::Serve();
  } catch (const std::exception& error) {
    // To the console, which the host quotes.
    dprintf(STDERR_FILENO, "init: %s\n", error.what());
    tcdrain(STDERR_FILENO);
  }
  // Just exiting would bury that line under a kernel panic.
  return reboot(RB_AUTOBOOT);
}
