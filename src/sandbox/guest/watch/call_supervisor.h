#pragma once

#include <linux/seccomp.h>

#include <vector>

#include "sandbox/guest/watch/file_proxy.h"

namespace tidegate::guest {

/// Answers the calls that InstallCallFilter() holds up. If it stops, they fail.
class CallSupervisor {
 public:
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
