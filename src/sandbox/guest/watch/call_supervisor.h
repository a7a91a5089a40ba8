#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include <string>
#include <vector>

#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/guest/watch/file_proxy.h"

namespace tidegate::guest {

// A command is read from the new program before its first instruction, not from the arguments of
// execve(), which another thread could change after we have looked.

/// Takes what waitpid() said of that stop, reports the command if it has a new one, and lets it go.
void ReportExecAndResume(pid_t pid, int status, const EvidenceLog& log);

/// The real path of the program, whatever it calls itself, and its arguments.
std::string CommandOf(pid_t pid);

/// Answers the calls that InstallFilter() holds up. If it stops, they fail.
class CallSupervisor {
 public:
  /// From now on, the calling process and all that it starts wait for a supervisor whenever they
  /// start a program or change a file by its path. Returns the listener; while that is open, the
  /// kernel lets the task install no supervisor of its own.
  static UniqueFd InstallFilter();

  CallSupervisor(const wire::Scope& scope, const EvidenceLog& log);

  /// Takes over the filter of a new step.
  void Attach(UniqueFd listener);
  int fd() const { return listener_.get(); }
  /// When fd() is readable.
  void AnswerNext();
  /// Tries the calls again that could not be answered yet.
  void AnswerWaiting();

 private:
  void Answer(const seccomp_notif& call);
  void AnswerFileCall(const seccomp_notif& call);
  void Reply(const seccomp_notif& call, int error, unsigned flags = 0) const;

  const EvidenceLog& log_;
  FileProxy files_;
  UniqueFd listener_;
  std::vector<seccomp_notif> waiting_;
};

}  // namespace tidegate::guest
