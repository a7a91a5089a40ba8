#include "sandbox/guest/watch/watcher.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "sandbox/guest/os/system.h"
#include "sandbox/guest/watch/call_supervisor.h"

namespace tidegate::guest {

Watcher::Watcher(HostPort& host, const wire::Task& task, const RootFilesystem& root,
                 int served_disk_fd)
    : host_(host),
      log_([&host](std::string_view frames) { host.Queue(frames); }),
      planted_(task.observation.files, log_),
      changes_(root, task.scope, log_),
      packets_(log_),
      internet_(task.observation, served_disk_fd, host),
      calls_(task.scope, log_) {
  // So that no number of busy processes can keep us from reading what they do.
  const sched_param priority{.sched_priority = 1};
  Check(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority), "take priority");
}

pid_t Watcher::StartWatched(const std::function<pid_t(const std::function<void()>&)>& start) {
  int ends[2];
  Check(pipe2(ends, O_CLOEXEC), "create a pipe");
  const UniqueFd ours(ends[0]);
  UniqueFd theirs(ends[1]);
  // The listener stays open there until the exec, which waits for us.
  const pid_t pid = start(
      [&] { WriteAll(theirs.get(), wire::BytesOf(CallSupervisor::InstallFilter().Release())); });
  theirs.Close();
  const std::string bytes = ReadSome(ours.get(), sizeof(int));
  std::string_view rest = bytes;
  // With no listener, the process has failed before its exec, or that will fail.
  const int number = wire::Take<int>(rest).value_or(-1);
  const UniqueFd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  calls_.Attach(UniqueFd(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0))));
  return pid;
}

void Watcher::PrepareWaits(std::span<pollfd, kWaits> waits) const {
  waits[0] = {.fd = calls_.fd(), .events = POLLIN};
  waits[1] = {.fd = packets_.fd(), .events = POLLIN};
  waits[2] = {.fd = internet_.fd(), .events = POLLIN};
}

void Watcher::Serve(std::span<const pollfd, kWaits> waits) {
  if ((waits[0].revents & POLLIN) != 0) {
    calls_.AnswerNext();
  } else if (waits[0].revents != 0) {
    // The step's last process is on its way out, and would not get there if we kept polling this.
    calls_.Attach({});
  }
  if (waits[1].revents != 0) packets_.ReadNext();
  if (waits[2].revents != 0) internet_.RelayEvidence();
}

void Watcher::Tick() {
  calls_.AnswerWaiting();
  planted_.ReportOpened();
  host_.Flush();
}

void Watcher::HandleStop(pid_t pid, int status) const {
  ReportExecAndResume(pid, status, log_);
}

void Watcher::NoteLeftRunning(const std::vector<pid_t>& pids) const {
  for (const pid_t pid : pids) log_.Tell(Evidence::kLeftRunning, CommandOf(pid));
}

void Watcher::Finish(wire::Usage usage) {
  const auto wall_time = std::chrono::steady_clock::now() - start_;
  usage.wall_ms = std::chrono::duration_cast<std::chrono::milliseconds>(wall_time).count();
  // First, since the search of the changed files opens them too.
  planted_.ReportOpened();
  if (!internet_.Finish()) log_.Tell(Evidence::kGap, "the sandbox's DNS and web servers failed");
  packets_.Finish();
  try {
    changes_.Report();
  } catch (const std::exception& error) {
    log_.Tell(Evidence::kGap, error.what());
  }
  log_.Tell(Evidence::kEnd, wire::BytesOf(usage));
  host_.Flush();
}

}  // namespace tidegate::guest
