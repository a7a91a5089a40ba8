#include "sandbox/vm_slot.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <thread>

namespace tidegate {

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
