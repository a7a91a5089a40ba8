#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <string_view>
#include <vector>

namespace tidegate {

/// Newer than Debian 12's headers.
inline constexpr int kSysFchmodat2 = 452;

/// Installs one of the programs of filters/main.cc, for the calling process and all that it starts.
/// Returns what seccomp() does.
inline int InstallCallFilter(std::string_view compiled, unsigned flags = 0) {
  std::vector<sock_filter> rules(compiled.size() / sizeof(sock_filter));
  std::memcpy(rules.data(), compiled.data(), compiled.size());
  const sock_fprog program{static_cast<unsigned short>(rules.size()), rules.data()};
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

}  // namespace tidegate
