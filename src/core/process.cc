#include "core/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "core/content.h"
#include "core/text.h"

namespace tidegate {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs between fork and exec, where only system calls are safe. Overwrites `fds`.
bool PlaceDescriptors(std::vector<int>& fds) {
  const int count = static_cast<int>(fds.size());
  // Move them all out of the way first: a source may sit where another is to go.
  for (int& fd : fds) fd = fcntl(fd, F_DUPFD_CLOEXEC, count);
  for (int target = 0; target < count; ++target) {
    if (dup2(fds[target], target) < 0) return false;
  }
  closefrom(count);
  return true;
}

Result<std::string> ReadBack(UniqueFd file) {
  return TRY(Content::OfWholeFile(std::move(file))).ReadAll();
}

}  // namespace

std::optional<std::string> GetEnv(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::vector<std::string> CurrentEnvironment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }
  return variables;
}

std::vector<std::string> TrustedSearchPath() {
  const std::string path = GetEnv("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  std::vector<std::string> folders;
  for (const std::string_view folder : Words(path, ":")) {
    if (folder.starts_with('/') && !Contains(folder, "node_modules")) folders.emplace_back(folder);
  }
  return folders;
}

std::optional<Path> FindProgram(std::string_view name) {
  for (const std::string& folder : TrustedSearchPath()) {
    Path candidate = Path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

Result<Pipe> Pipe::Create() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return Error::FromErrno("create a pipe");
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Result<SocketPair> SocketPair::Create() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return Error::FromErrno("create a socket pair");
  }
  return SocketPair{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Result<ChildProcess> ChildProcess::Start(const Command& command, const std::vector<int>& fds) {
  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program);
  std::vector<std::string> environment = command.environment;
  const std::vector<char*> argv = Pointers(arguments);
  const std::vector<char*> envp = Pointers(environment);
  std::vector<int> child_fds = fds;

  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return Error::FromErrno("start " + command.program.string());
  if (pid > 0) return ChildProcess(pid);

  // The parent may have died before the death signal was armed.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
      std::signal(SIGPIPE, SIG_DFL) != SIG_ERR && chdir(command.directory.c_str()) == 0 &&
      PlaceDescriptors(child_fds)) {
    execve(argv[0], argv.data(), envp.data());
  }
  _exit(127);
}

ChildProcess::~ChildProcess() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  Wait();
}

int ChildProcess::Wait() {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(std::exchange(pid_, -1), &status, 0)) < 0) return 127;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::optional<int> ChildProcess::WaitFor(std::int64_t timeout_ms) {
  const UniqueFd handle(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  pollfd ended{.fd = handle.get(), .events = POLLIN};
  if (!handle || TEMP_FAILURE_RETRY(poll(&ended, 1, static_cast<int>(timeout_ms))) > 0) {
    return Wait();
  }
  kill(pid_, SIGKILL);
  Wait();
  return std::nullopt;
}

Result<ProcessOutput> RunProcess(const Command& command, std::string_view input,
                                 std::int64_t timeout_seconds) {
  // Files in memory, unlike pipes, cannot fill up and stall the child.
  const UniqueFd in = TRY(CreateMemoryFile(input));
  UniqueFd out = TRY(CreateMemoryFile(""));
  UniqueFd err = TRY(CreateMemoryFile(""));
  for (const int fd : {out.get(), err.get()}) fcntl(fd, F_SETFL, O_APPEND);
  ChildProcess child = TRY(ChildProcess::Start(command, {in.get(), out.get(), err.get()}));
  const std::optional<int> status = child.WaitFor(timeout_seconds * 1000);
  if (!status) {
    return Error(Code::kUnavailable, "{} did not finish within {} s", command.program.string(),
                 timeout_seconds);
  }
  ProcessOutput output{.status = *status};
  output.out = TRY(ReadBack(std::move(out)));
  output.err = TRY(ReadBack(std::move(err)));
  return output;
}

}  // namespace tidegate
