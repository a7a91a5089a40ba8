#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/process.h"
#include "sandbox/task.h"

namespace tidegate {

/// If it is missing, the error says how to get it.
Result<Path> FindRunsc();

/// runsc at work on a bundle. It is process 1 of a namespace of its own, so all of the sandbox dies
/// with it, and it dies with the thread that started it.
class Container {
 public:
  static Result<Container> Start(const Path& bundle, const Task& task,
                                 const std::vector<UniqueFd>& stdio);

  pid_t pid() const { return process_.pid(); }
  /// Becomes readable when it has ended.
  int exit_fd() const { return exit_fd_.get(); }
  bool HasEnded() const;
  /// Kills what still runs, and returns the exit status once every process is gone. Call once.
  int Stop();
  /// What runsc gave as the reason, if it was not the command that failed.
  std::optional<std::string> Failure() const;

 private:
  Container(ChildProcess process, Path log);

  ChildProcess process_;
  UniqueFd exit_fd_;
  Path log_;
};

}  // namespace tidegate
