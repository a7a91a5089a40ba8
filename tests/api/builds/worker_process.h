#pragma once

#include <fcntl.h>

#include <csignal>
#include <optional>
#include <string>

#include "api/serving.h"

namespace tidegate::test {

/// `tidegate worker` under a world's policy, in a home of the test's choosing.
class WorkerProcess {
 public:
  WorkerProcess(const World& world, const Path& home, int builds_at_once) {
    const UniqueFd log(
        open((folder_ / "log").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    process_.emplace(Must(ChildProcess::Start(
        world.CommandFor({"worker", "--home", home, "--policy", world.home() / "policy.toml",
                          "--workers", std::to_string(builds_at_once)}),
        {log.get(), log.get(), log.get()})));
  }

  pid_t pid() const { return process_.value().pid(); }
  std::string Logs() const { return Slurp(folder_ / "log"); }
  int Stop(int signal) {
    kill(pid(), signal);
    return process_.value().Wait();
  }

 private:
  TempDir folder_;
  std::optional<ChildProcess> process_;
};

}  // namespace tidegate::test
