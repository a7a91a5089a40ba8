#pragma once

// A command is read from the new program before its first instruction, not from the arguments of
// execve(), which another thread could change after we have looked.

#include <sys/types.h>

#include <string>

#include "sandbox/guest/watch/evidence_log.h"

namespace tidegate::guest {

/// Traces a thread that waits in execve(), until its next stop.
void StopAfterExec(pid_t thread);
/// Takes what waitpid() said of that stop, reports the command if it has a new one, and lets it go.
void ReportExecAndResume(pid_t pid, int status, const EvidenceLog& log);

/// The real path of the program, whatever it calls itself, and its arguments.
std::string CommandOf(pid_t pid);

}  // namespace tidegate::guest
