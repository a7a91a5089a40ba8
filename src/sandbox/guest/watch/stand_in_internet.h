#pragma once

#include "core/unique_fd.h"
#include "sandbox/guest/os/host_port.h"
#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// The DNS and web servers of a watched task. They parse what the task sends, so they run in a
/// process of their own, as a user who is neither root nor the task's, and may report on the
/// network alone.
class StandInInternet {
 public:
  /// Listens on return.
  StandInInternet(const wire::Observation& observation, int served_disk_fd, HostPort& host);

  /// -1 once the servers are gone.
  int fd() const { return channel_.get(); }
  /// When fd() is readable.
  void RelayEvidence();
  /// Once the task is dead. Whether the servers have told of everything that they were sent.
  bool Finish();

 private:
  HostPort& host_;
  UniqueFd channel_;
  wire::FrameReader incoming_{wire::kChunkBytes};
  bool has_ended_ = false;
};

}  // namespace tidegate::guest
