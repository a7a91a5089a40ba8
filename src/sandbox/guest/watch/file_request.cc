#include "sandbox/guest/watch/file_request.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "sandbox/filter_program.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

using Kind = FileRequest::Kind;

[[noreturn]] void FailCall(int error) {
  throw std::system_error(error, std::generic_category());
}

/// Reads from a thread that waits in a call.
class Caller {
 public:
  explicit Caller(const seccomp_notif& call) : call_(call) {}

  int Flags(int index) const { return static_cast<int>(call_.data.args[index]); }
  mode_t Mode(int index) const { return static_cast<std::uint16_t>(call_.data.args[index]); }

  std::string Text(int index) const {
    char text[PATH_MAX];
    // A short read first, which nearly always has it all. Either stops at a page that is not there.
    for (const std::size_t size : {std::size_t{256}, sizeof text}) {
      const iovec ours{text, size};
      // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process.
      const iovec theirs{reinterpret_cast<void*>(call_.data.args[index]), size};
      const ssize_t got = process_vm_readv(static_cast<pid_t>(call_.pid), &ours, 1, &theirs, 1, 0);
      if (got > 0 && std::memchr(text, '\0', got) != nullptr) return text;
      if (std::cmp_not_equal(got, size)) FailCall(EFAULT);
    }
    FailCall(ENAMETOOLONG);
  }

  PathArgument File(int fd) const {
    UniqueFd file(open(LinkTo(fd).c_str(), O_PATH | O_CLOEXEC));
    if (!file) FailCall(EBADF);
    return {.file = std::move(file)};
  }

  /// Of the argument `index`, from the working directory.
  PathArgument Path(int index) const { return From(AT_FDCWD, Text(index), 0); }
  /// Of the descriptor at `index` and the argument after it. `flags` may have AT_EMPTY_PATH.
  PathArgument PathAt(int index, int flags = 0) const {
    return From(Flags(index), Text(index + 1), flags);
  }

  mode_t Umask() const {
    const std::string status = ReadSetting(Folder() + "/status");
    constexpr std::string_view kLabel = "\nUmask:";
    const std::size_t start = status.find(kLabel);
    if (start == std::string::npos) FailCall(ESRCH);
    return static_cast<mode_t>(std::strtoul(&status[start + kLabel.size()], nullptr, 8));
  }

 private:
  std::string Folder() const { return "/proc/" + std::to_string(call_.pid); }
  std::string LinkTo(int fd) const {
    return Folder() + (fd == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(fd));
  }

  PathArgument From(int fd, std::string text, int flags) const {
    if (text.empty() && (flags & AT_EMPTY_PATH) != 0) return File(fd);
    if (text.empty()) FailCall(ENOENT);
    if (text.starts_with('/')) return {.text = std::move(text)};
    std::optional<std::string> base = ReadLink(LinkTo(fd));
    if (!base) FailCall(errno == ENAMETOOLONG ? ENAMETOOLONG : EBADF);
    if (!base->starts_with('/')) FailCall(ENOTDIR);
    return {*std::move(base), std::move(text)};
  }

  const seccomp_notif& call_;
};

FileRequest DecodeCall(const seccomp_notif& call, const Caller& c) {
  const auto request = [&](Kind kind, PathArgument path, int flags = 0, mode_t mode = 0,
                           std::uint64_t number = 0) {
    return FileRequest{kind,  static_cast<pid_t>(call.pid), std::move(path), {}, flags, mode,
                       number};
  };
  const auto pair = [&](Kind kind, PathArgument source, PathArgument path, int flags = 0) {
    return FileRequest{kind, static_cast<pid_t>(call.pid), std::move(path), std::move(source),
                       flags};
  };
  // clang-format off
  switch (call.data.nr) {
    case SYS_open:      return request(Kind::kOpen, c.Path(0), c.Flags(1), c.Mode(2));
    case SYS_openat:    return request(Kind::kOpen, c.PathAt(0), c.Flags(2), c.Mode(3));
    case SYS_creat:     return request(Kind::kOpen, c.Path(0), O_WRONLY | O_CREAT | O_TRUNC, c.Mode(1));
    case SYS_truncate:  return request(Kind::kTruncate, c.Path(0), 0, 0, call.data.args[1]);
    case SYS_mkdir:     return request(Kind::kMakeFolder, c.Path(0), 0, c.Mode(1));
    case SYS_mkdirat:   return request(Kind::kMakeFolder, c.PathAt(0), 0, c.Mode(2));
    case SYS_mknod:     return request(Kind::kMakeNode, c.Path(0), 0, c.Mode(1), call.data.args[2]);
    case SYS_mknodat:   return request(Kind::kMakeNode, c.PathAt(0), 0, c.Mode(2), call.data.args[3]);
    case SYS_unlink:    return request(Kind::kRemove, c.Path(0));
    case SYS_unlinkat:  return request(Kind::kRemove, c.PathAt(0), c.Flags(2));
    case SYS_rmdir:     return request(Kind::kRemove, c.Path(0), AT_REMOVEDIR);
    case SYS_chmod:     return request(Kind::kChmod, c.Path(0), 0, c.Mode(1));
    case SYS_fchmod:    return request(Kind::kChmod, c.File(c.Flags(0)), 0, c.Mode(1));
    case SYS_fchmodat:  return request(Kind::kChmod, c.PathAt(0), 0, c.Mode(2));
    case kSysFchmodat2: return request(Kind::kChmod, c.PathAt(0, c.Flags(3)), c.Flags(3), c.Mode(2));
    case SYS_rename:    return pair(Kind::kRename, c.Path(0), c.Path(1));
    case SYS_renameat:  return pair(Kind::kRename, c.PathAt(0), c.PathAt(2));
    case SYS_renameat2: return pair(Kind::kRename, c.PathAt(0), c.PathAt(2), c.Flags(4));
    case SYS_link:      return pair(Kind::kLink, c.Path(0), c.Path(1));
    case SYS_linkat:    return pair(Kind::kLink, c.PathAt(0, c.Flags(4)), c.PathAt(2), c.Flags(4));
    case SYS_symlink:   return pair(Kind::kSymlink, {.text = c.Text(0)}, c.Path(1));
    case SYS_symlinkat: return pair(Kind::kSymlink, {.text = c.Text(0)}, c.PathAt(1));
    default:            FailCall(ENOSYS);
  }
  // clang-format on
}

bool MayCreate(const FileRequest& request) {
  if (request.kind != Kind::kOpen) {
    return request.kind == Kind::kMakeFolder || request.kind == Kind::kMakeNode;
  }
  return (request.flags & O_CREAT) != 0 || (request.flags & O_TMPFILE) == O_TMPFILE;
}

}  // namespace

FileRequest CopyFileRequest(const seccomp_notif& call) {
  const Caller caller(call);
  FileRequest request = DecodeCall(call, caller);
  if (MayCreate(request)) request.mode &= ~caller.Umask();
  return request;
}

}  // namespace tidegate::guest
