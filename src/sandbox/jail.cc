#include "sandbox/jail.h"

#include <poll.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "core/json_reader.h"
#include "core/text.h"
#include "sandbox/socket_pair.h"

namespace tidegate {
namespace {

using Arguments = std::vector<std::string>;

void Append(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

Arguments IsolationArguments() {
  // By itself, --unshare-all goes on without a user namespace if it cannot have one.
  Arguments arguments = {"--unshare-all", "--unshare-user", "--hostname", "jail"};
  Append(arguments, {"--uid", "65534", "--gid", "65534", "--cap-drop", "ALL"});
  Append(arguments, {"--die-with-parent", "--new-session", "--clearenv"});
  return arguments;
}

bool KernelSettingIs(std::string_view name, std::string_view value) {
  const Result<std::string> text = ReadFile(Path("/proc/sys") / name, 64);
  return text && Trim(*text) == value;
}

std::string HowToAllowNamespaces() {
  if (KernelSettingIs("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor restricts them, as on Ubuntu 24.04; allow them for bubblewrap alone: "
           "sudo apt-get install apparmor-profiles && "
           "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
           "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict";
  }
  if (KernelSettingIs("kernel/unprivileged_userns_clone", "0")) {
    return "sudo sysctl kernel.unprivileged_userns_clone=1";
  }
  if (KernelSettingIs("user/max_user_namespaces", "0")) {
    return "sudo sysctl user.max_user_namespaces=16384";
  }
  return "allow user namespaces; in a container, that is up to its seccomp and AppArmor profiles";
}

/// Reads what bubblewrap writes to its --info-fd.
UniqueFd OpenFirstProcess(int info_fd) {
  std::string text;
  const Status read = ReadToEnd(info_fd, [&](std::string_view piece) {
    text += piece;
    return Ok{};
  });
  const Result<JsonDocument> info = JsonDocument::Parse(text);
  const std::optional<std::int64_t> pid =
      read && info ? (*info)["child-pid"].Integer() : std::nullopt;
  return pid ? UniqueFd(static_cast<int>(syscall(SYS_pidfd_open, *pid, 0))) : UniqueFd();
}

/// A bubblewrap that hangs up is no failure here, since it explains itself on descriptor 2.
Status Feed(int socket, const std::vector<Content>& parts) {
  bool hung_up = false;
  const Sink send_all = [&](std::string_view bytes) -> Status {
    while (!bytes.empty() && !hung_up) {
      const ssize_t size =
          TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
      if (size >= 0) {
        bytes.remove_prefix(size);
      } else if (errno == EPIPE || errno == ECONNRESET) {
        hung_up = true;
      } else {
        return Error::FromErrno("copy a file into the jail");
      }
    }
    return Ok{};
  };
  for (const Content& part : parts) TRY(part.CopyTo(send_all));
  shutdown(socket, SHUT_WR);
  return Ok{};
}

}  // namespace

Result<Path> FindBubblewrap() {
  if (std::optional<Path> program = FindProgram("bwrap")) return *std::move(program);
  return Error(Code::kUnavailable, "bubblewrap (bwrap) is not installed")
      .Hint("sudo apt-get install bubblewrap");
}

Status TryNamespaces(const Path& bubblewrap) {
  // Bubblewrap itself is the one program that is sure to be there.
  Arguments arguments = IsolationArguments();
  Append(arguments, {"--ro-bind", "/", "/", "--", bubblewrap, "--version"});
  const ProcessOutput trial = TRY(RunProcess({.program = bubblewrap, .arguments = arguments}));
  if (trial.status == 0) return Ok{};
  return Error(Code::kUnavailable, "user namespaces are not available: {}", Trim(trial.err))
      .Hint(HowToAllowNamespaces());
}

Result<Jail> Jail::Start(const JailPlan& plan) {
  const Path program = TRY(FindBubblewrap());
  std::vector<int> fds = plan.fds;
  const auto pass = [&](const SocketPair& pair) {
    fds.push_back(pair.theirs.get());
    return std::to_string(fds.size() - 1);
  };

  SocketPair info = TRY(SocketPair::Create());
  Arguments arguments = IsolationArguments();
  Append(arguments, {"--info-fd", pass(info), "--ro-bind", plan.program, plan.program});
  for (const Path& file : plan.host_files) Append(arguments, {"--ro-bind", file, file});
  for (const Path& device : plan.devices) Append(arguments, {"--dev-bind", device, device});
  // Bubblewrap arms --die-with-parent only after its set-up. So files come last, and through
  // sockets: if we are killed before then, they are cut off and the program has nothing to run.
  std::vector<SocketPair> feeds;
  for (const JailPlan::CopiedFile& file : plan.copied_files) {
    feeds.push_back(TRY(SocketPair::Create()));
    Append(arguments, {"--file", pass(feeds.back()), file.path});
  }
  // There is no /proc, through which a read-only descriptor could be reopened for writing.
  Append(arguments, {"--remount-ro", "/", "--", plan.program});
  Append(arguments, plan.arguments);

  ChildProcess bubblewrap =
      TRY(ChildProcess::Start({.program = program, .arguments = arguments}, fds));
  info.theirs.Close();
  for (SocketPair& feed : feeds) feed.theirs.Close();
  Jail jail(std::move(bubblewrap), OpenFirstProcess(info.ours.get()));
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    TRY(Feed(feeds[i].ours.get(), plan.copied_files[i].parts));
  }
  return jail;
}

Jail::~Jail() {
  if (!first_process_) return;
  // Killing bubblewrap would end the jail too, but only some time later. Process 1 of a namespace
  // ends after all others in it, so it is the one to wait for.
  syscall(SYS_pidfd_send_signal, first_process_.get(), SIGKILL, nullptr, 0);
  pollfd ended{.fd = first_process_.get(), .events = POLLIN};
  TEMP_FAILURE_RETRY(poll(&ended, 1, -1));
  // Let bubblewrap collect that process, or it would be left to the host's init as a zombie.
  constexpr std::int64_t kExitMilliseconds = 5000;
  bubblewrap_.WaitFor(kExitMilliseconds);
}

}  // namespace tidegate
