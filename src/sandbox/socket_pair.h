#pragma once

#include <sys/socket.h>

#include "core/result.h"
#include "core/unique_fd.h"

namespace tidegate {

/// The two ends of a stream between this process and one that it starts.
struct SocketPair {
  UniqueFd ours;
  UniqueFd theirs;

  static Result<SocketPair> Create() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      return Error::FromErrno("create a socket pair");
    }
    return SocketPair{UniqueFd(ends[0]), UniqueFd(ends[1])};
  }
};

}  // namespace tidegate
