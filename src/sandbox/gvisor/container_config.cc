#include "sandbox/gvisor/container_config.h"

#include "core/json_writer.h"
#include "core/target.h"
#include "core/text.h"
#include "core/unicode.h"

namespace tidegate {
namespace {

/// The image's shell is process 1. It reaps orphans, outlives a Ctrl-C, keeps its own remarks to
/// itself, and ends as the command does.
constexpr std::string_view kInitScript =
    R"(trap : INT QUIT; exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit)";
constexpr int kOpenFilesLimit = 65536;

/// env gives the command exactly its variables, where runsc and the shell would each add some.
std::vector<std::string> InitArguments(const TaskStep& step) {
  std::vector<std::string> arguments = {"/bin/sh", "-c", std::string(kInitScript), "init"};
  arguments.insert(arguments.end(), {"/usr/bin/env", "-i", "--"});
  arguments.insert(arguments.end(), step.environment.begin(), step.environment.end());
  // env would take such a name for one more variable.
  if (Contains(step.command.front(), "=")) {
    arguments.insert(arguments.end(), {"/usr/bin/nice", "-n0", "--"});
  }
  arguments.insert(arguments.end(), step.command.begin(), step.command.end());
  return arguments;
}

Json ResourceLimits(const TaskLimits& limits) {
  const auto limit = [](const char* type, std::int64_t value) {
    return Json::Object({{"type", type}, {"hard", value}, {"soft", value}});
  };
  Json all = Json::Array({limit("RLIMIT_NOFILE", kOpenFilesLimit)});
  // One more, for the shell.
  if (limits.processes > 0) all.Push(limit("RLIMIT_NPROC", limits.processes + 1));
  return all;
}

Json SharedFolder(const char* destination, const Path& source) {
  return Json::Object({{"destination", destination},
                       {"type", "bind"},
                       {"source", source.string()},
                       {"options", Json::Array({"bind", "rw", "nosuid", "nodev"})}});
}

}  // namespace

Result<std::string> ContainerConfig(const Task& task, const TaskStep& step, const Path& bundle) {
  const std::vector<std::string> arguments = InitArguments(step);
  for (const std::string& argument : arguments) {
    if (WithValidUtf8(argument) == argument) continue;
    return Error(Code::kBadInput, "gVisor takes only UTF-8 in a command and its variables")
        .Hint("pass other bytes in a file, or use the microVM");
  }
  const Json process = Json::Object(
      {{"terminal", static_cast<bool>(task.terminal)},
       {"user", Json::Object({{"uid", kSandboxUid}, {"gid", kSandboxUid}, {"umask", 022}})},
       {"args", arguments},
       {"cwd", task.workdir},
       {"capabilities", Json::Object()},
       {"rlimits", ResourceLimits(task.limits)},
       {"noNewPrivileges", true}});
  const Json mounts = Json::Array({SharedFolder("/tmp", bundle / "scratch/tmp"),
                                   SharedFolder("/dev/shm", bundle / "scratch/shm")});
  return Json::Object({{"ociVersion", "1.0.2"},
                       {"hostname", "sandbox"},
                       {"root", Json::Object({{"path", "rootfs"}, {"readonly", false}})},
                       {"process", process},
                       {"mounts", mounts},
                       {"linux", Json::Object()}})
      .Compact();
}

}  // namespace tidegate
