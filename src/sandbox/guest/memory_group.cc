#include "sandbox/guest/memory_group.h"

#include <fcntl.h>

#include "sandbox/guest/system.h"

namespace tidegate::guest {

MemoryGroup::MemoryGroup(std::uint64_t limit_bytes) {
  const std::string group = "/sys/fs/cgroup/task";
  WriteSetting("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
  MakeFolder(group);
  WriteSetting(group + "/memory.max", std::to_string(limit_bytes));
  WriteSetting(group + "/memory.oom.group", "1");
  members_ = Open(group + "/cgroup.procs", O_WRONLY);
  events_ = Open(group + "/memory.events", O_RDONLY);
}

void MemoryGroup::Join() const {
  Check(write(members_.get(), "0", 1), "join the task's cgroup");
}

bool MemoryGroup::RanOut() const {
  Check(lseek(events_.get(), 0, SEEK_SET), "read the task's memory events");
  return ReadSome(events_.get(), 4096).find("\noom_kill 0\n") == std::string::npos;
}

}  // namespace tidegate::guest
