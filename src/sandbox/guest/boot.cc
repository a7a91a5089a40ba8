#include "sandbox/guest/boot.h"

#include <fcntl.h>
#include <linux/random.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <ctime>

#include "sandbox/guest/system.h"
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

}  // namespace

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

void Wake(std::string_view payload) {
  const std::optional<std::uint64_t> unix_time_ns = wire::Take<std::uint64_t>(payload);
  if (!unix_time_ns || payload.empty()) throw std::runtime_error("got no time and randomness");
  SeedRandomness(payload);
  SetClock(*unix_time_ns);
}

}  // namespace tidegate::guest
