// Preloaded into every program under gVisor. Debian 12's runsc rejects AT_NO_AUTOMOUNT, which ls
// and stat pass for each file, and which means nothing in a sandbox.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-*): the C library names it and its parameters.
extern "C" int statx(int folder, const char* path, int flags, unsigned mask,
                     struct statx* status) noexcept {
  return static_cast<int>(syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, status));
}
