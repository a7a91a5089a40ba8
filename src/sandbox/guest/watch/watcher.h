#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <span>

#include "sandbox/guest/watch/call_supervisor.h"
#include "sandbox/guest/watch/packet_watch.h"
#include "sandbox/guest/watch/root_changes.h"
#include "sandbox/guest/watch/stand_in_internet.h"

namespace tidegate::guest {

/// Tells the host what an observed task does. It needs the root filesystem to have been entered.
class Watcher {
 public:
  Watcher(HostPort& host, const wire::Task& task, const RootFilesystem& root, int served_disk_fd);

  /// `start` is to fork, and have the new process call its argument just before it executes.
  pid_t StartWatched(const std::function<pid_t(const std::function<void()>&)>& start);

  static constexpr std::size_t kWaits = 3;
  void PrepareWaits(std::span<pollfd, kWaits> waits) const;
  void Serve(std::span<const pollfd, kWaits> waits);
  /// Several times a second.
  void Tick();
  /// Takes what waitpid() says of a process that has stopped.
  void HandleStop(pid_t pid, int status) const;
  void NoteLeftRunning(const std::vector<pid_t>& pids) const;

  /// Sends the rest of the evidence, once no process of the task is left.
  void Finish(wire::Usage usage);

 private:
  HostPort& host_;
  EvidenceLog log_;
  PlantedFiles planted_;
  /// After `planted_`, whose files it takes as given.
  RootChanges changes_;
  PacketWatch packets_;
  StandInInternet internet_;
  CallSupervisor calls_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tidegate::guest
