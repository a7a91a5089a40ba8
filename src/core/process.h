#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace tidegate {

/// A variable of this process's environment; nothing if it is unset or empty.
std::optional<std::string> GetEnv(const std::string& name);
/// This process's environment, as "NAME=value".
std::vector<std::string> CurrentEnvironment();

/// The folders of PATH, less those that a project could write to: relative ones and node_modules.
std::vector<std::string> TrustedSearchPath();
std::optional<Path> FindProgram(std::string_view name);

struct Pipe {
  static Result<Pipe> Create();

  UniqueFd reading;
  UniqueFd writing;
};

/// The two ends of a stream between this process and one that it starts.
struct SocketPair {
  static Result<SocketPair> Create();

  UniqueFd ours;
  UniqueFd theirs;
};

struct Command {
  Path program;
  std::vector<std::string> arguments;
  /// The whole environment; nothing is inherited.
  std::vector<std::string> environment;
  Path directory = "/";
};

/// A running program. It is killed when this object is destroyed, or when the thread that started
/// it ends, however that happens.
class ChildProcess {
 public:
  /// The child gets `fds[n]` as its descriptor n, and no others.
  static Result<ChildProcess> Start(const Command& command, const std::vector<int>& fds);
  ChildProcess(ChildProcess&& other) noexcept : pid_(std::exchange(other.pid_, -1)) {}
  ChildProcess& operator=(ChildProcess&&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  /// Returns the exit status, or 128 plus the signal that ended it. Call once.
  int Wait();
  /// Waits for at most `timeout_ms`, then kills. Nothing if it had to.
  std::optional<int> WaitFor(std::int64_t timeout_ms);

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}
  pid_t pid_;
};

struct ProcessOutput {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a trusted program to its end with `input` as its standard input.
Result<ProcessOutput> RunProcess(const Command& command, std::string_view input = {},
                                 std::int64_t timeout_seconds = 60);

}  // namespace tidegate
