#pragma once

#include "sandbox/guest/watch/evidence_log.h"

namespace tidegate::guest {

/// Reports each name that is asked about on a UDP socket, and gives 127.0.0.1 as its only address.
/// Returns when `stop_fd` is readable and no question is left.
void ServeDns(int socket, int stop_fd, const EvidenceLog& log);

}  // namespace tidegate::guest
