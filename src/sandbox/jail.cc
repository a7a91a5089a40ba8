#include "sandbox/jail.h"

#include <sys/socket.h>

#include <cerrno>

#include "core/embedded.h"
#include "core/process.h"
#include "core/text.h"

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
  Append(arguments, {"--die-with-parent", "--new-session", "--clearenv", "--as-pid-1"});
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

/// A bubblewrap that hangs up is no failure here, since it explains itself in the log.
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
  SocketPair lifeline = TRY(SocketPair::Create());
  std::vector<int> fds = {lifeline.theirs.get(), plan.log_fd, plan.log_fd};
  fds.insert(fds.end(), plan.fds.begin(), plan.fds.end());

  Arguments arguments = IsolationArguments();
  Append(arguments, {"--ro-bind", plan.program, plan.program});
  for (const Path& file : plan.host_files) Append(arguments, {"--ro-bind", file, file});
  for (const Path& device : plan.devices) Append(arguments, {"--dev-bind", device, device});
  const Path warden = "/warden";
  std::vector<JailPlan::CopiedFile> files = plan.copied_files;
  files.push_back({warden, {Content(std::string(EMBEDDED_FILE(jail_warden)))}, true});
  // Through sockets, so that a large file needs no further copy on the way.
  std::vector<SocketPair> feeds;
  for (const JailPlan::CopiedFile& file : files) {
    feeds.push_back(TRY(SocketPair::Create()));
    Append(arguments, {"--perms", file.executable ? "0500" : "0400", "--file",
                       std::to_string(fds.size()), file.path});
    fds.push_back(feeds.back().theirs.get());
  }
  // There is no /proc, through which a read-only descriptor could be reopened for writing.
  Append(arguments, {"--remount-ro", "/", "--", warden});
  Append(arguments, {plan.stand_in_fd < 0 ? "-1" : std::to_string(fds.size()), plan.program});
  if (plan.stand_in_fd >= 0) fds.push_back(plan.stand_in_fd);
  Append(arguments, plan.arguments);

  ChildProcess bubblewrap =
      TRY(ChildProcess::Start({.program = program, .arguments = arguments}, fds));
  for (SocketPair& feed : feeds) feed.theirs.Close();
  for (std::size_t i = 0; i < files.size(); ++i) TRY(Feed(feeds[i].ours.get(), files[i].parts));
  return Jail(std::move(bubblewrap), std::move(lifeline.ours));
}

Jail::~Jail() {
  if (!lifeline_) return;
  // Killing bubblewrap would end the jail only some time later. Left alone, it waits for the
  // warden, which as process 1 ends after all others.
  shutdown(lifeline_.get(), SHUT_RDWR);
  constexpr std::int64_t kPatienceMilliseconds = 60'000;
  bubblewrap_.WaitFor(kPatienceMilliseconds);
}

}  // namespace tidegate
