#include "sandbox/guest/task_group.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <cstdlib>

#include "sandbox/guest/os/system.h"

namespace tidegate::guest {

TaskGroup::TaskGroup() {
  const std::string path = "/sys/fs/cgroup/task";
  WriteSetting("/sys/fs/cgroup/cgroup.subtree_control", "+memory +pids");
  MakeFolder(path);
  folder_ = Open(path, O_PATH | O_DIRECTORY);
  Write("memory.oom.group", "1");
}

void TaskGroup::Limit(const wire::Limits& limits) {
  limits_ = limits;
  Write("memory.max", std::to_string(limits.memory_bytes));
  if (limits.processes != 0) Write("pids.max", std::to_string(limits.processes));
}

void TaskGroup::Join() const {
  Write("cgroup.procs", "0");
}

std::optional<wire::Ending> TaskGroup::PassedLimit() const {
  if (Number("memory.events", "\noom_kill ") > 0) return wire::Ending::kOutOfMemory;
  if (limits_.processes != 0 && Number("pids.events", "max ") > 0) {
    return wire::Ending::kTooManyProcesses;
  }
  const auto cpu_limit_us = static_cast<std::int64_t>(limits_.cpu_seconds * 1'000'000);
  if (cpu_limit_us != 0 && Number("cpu.stat", "usage_usec ") > cpu_limit_us) {
    return wire::Ending::kOutOfCpu;
  }
  return std::nullopt;
}

wire::Usage TaskGroup::Usage() const {
  return {.cpu_ms = Number("cpu.stat", "usage_usec ") / 1000,
          .peak_memory_bytes = Number("memory.peak"),
          .peak_processes = Number("pids.peak")};
}

std::vector<pid_t> TaskGroup::FreezeAndList() const {
  std::vector<pid_t> pids;
  if (Number("pids.current") == 0) return pids;
  Write("cgroup.freeze", "1");
  const std::string lines = ReadWhole(PathOfFd(folder_.get()) + "/cgroup.procs").value_or("");
  for (std::size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1) {
    pids.push_back(static_cast<pid_t>(std::strtol(&lines[start], nullptr, 10)));
  }
  return pids;
}

void TaskGroup::KillAll() const {
  // The count includes the dead who are not yet collected, and every orphan becomes our child.
  if (Number("pids.current") == 0) return;
  do {
    Write("cgroup.kill", "1");
    usleep(2000);
    while (waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
  } while (Number("pids.current") != 0);
  Write("cgroup.freeze", "0");
}

std::string TaskGroup::Read(const char* file) const {
  const UniqueFd opened(Check(openat(folder_.get(), file, O_RDONLY | O_CLOEXEC), "open", file));
  return ReadSome(opened.get(), 4096);
}

void TaskGroup::Write(const char* file, std::string_view value) const {
  const UniqueFd opened(Check(openat(folder_.get(), file, O_WRONLY | O_CLOEXEC), "open", file));
  Check(write(opened.get(), value.data(), value.size()), "set", file);
}

std::int64_t TaskGroup::Number(const char* file, std::string_view key) const {
  const std::string text = Read(file);
  const std::size_t start = text.find(key);
  if (start == std::string::npos) throw std::runtime_error(std::string("cannot make out ") + file);
  return std::strtoll(&text[start + key.size()], nullptr, 10);
}

}  // namespace tidegate::guest
