#include "sandbox/guest/watch/file_request.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "sandbox/call_filter.h"
#include "sandbox/guest/os/system.h"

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

namespace {

constexpr int kMaxLinks = 40;

/// The kernel would let us into the first, since they are our own.
bool IsOffLimits(std::string_view path) {
  return IsAtOrBelow(path, "/proc/1") || (path.starts_with("/proc/") && path.ends_with("/mem"));
}

Place PlaceOfFile(UniqueFd file) {
  Place place{.handle = PathOfFd(file.get())};
  const std::optional<std::string> path = ReadLink(place.handle);
  struct stat status{};
  if (!path || fstat(file.get(), &status) != 0) {
    place.error = errno;
  } else if (path->starts_with('/') && status.st_nlink > 0) {
    place.path = *path;
  }
  if (path && IsOffLimits(*path)) place.error = EACCES;
  place.pinned = std::move(file);
  return place;
}

class PathWalker {
 public:
  PathWalker(const PathArgument& argument, pid_t thread)
      : own_folder_("/proc/" + std::to_string(thread)) {
    if (argument.base != "/") place_.path = argument.base;
    if (IsOffLimits(place_.path)) place_.error = EACCES;
    Push(argument.text);
  }

  Place Run(bool follows_last) && {
    std::string name;
    while (!names_.empty() && !place_.pinned) {
      name = std::move(names_.back());
      names_.pop_back();
      Enter(name, follows_last || !names_.empty());
    }
    if (place_.pinned) return std::move(place_);
    if (place_.path.empty()) place_.path = "/";
    // rmdir() and others refuse a path that ends in a dot.
    place_.handle = name == "." || name == ".." ? place_.path + "/." : place_.path;
    return std::move(place_);
  }

 private:
  void Push(std::string_view text) {
    if (text.starts_with('/')) place_.path.clear();
    while (!text.empty()) {
      const std::size_t start = text.rfind('/') + 1;
      if (start < text.size()) names_.emplace_back(text.substr(start));
      text = text.substr(0, start == 0 ? 0 : start - 1);
    }
  }

  void Leave() { place_.path.erase(std::min(place_.path.rfind('/'), place_.path.size())); }

  void Enter(const std::string& name, bool follows) {
    if (name == ".") return;
    if (name == "..") return Leave();
    std::string& path = place_.path;
    path += "/" + name;
    if (path == "/proc/self" || path == "/proc/thread-self") path = own_folder_;
    if (place_.error == 0 && IsOffLimits(path)) place_.error = EACCES;
    if (place_.error == 0 && follows) FollowIfLink();
  }

  void FollowIfLink() {
    const bool is_in_proc = place_.path.starts_with("/proc/");
    const std::optional<std::string> target = ReadLink(place_.path);
    if (!target) {
      // The last name may be a new one, but not in /proc, where the task could make it a link.
      if (errno != EINVAL && (!names_.empty() || is_in_proc)) place_.error = errno;
    } else if (++links_ > kMaxLinks) {
      place_.error = ELOOP;
    } else if (is_in_proc && names_.empty()) {
      // It may lead to what has no path, and the task may point it elsewhere at any moment.
      UniqueFd file(open(place_.path.c_str(), O_PATH | O_CLOEXEC));
      if (file) {
        place_ = PlaceOfFile(std::move(file));
      } else {
        place_.error = errno;
      }
    } else {
      Leave();
      Push(*target);
    }
  }

  std::string own_folder_;
  /// What is left to walk, the next one last.
  std::vector<std::string> names_;
  Place place_;
  int links_ = 0;
};

}  // namespace

Place Walk(PathArgument argument, pid_t thread, LastLink last_link) {
  if (argument.file) return PlaceOfFile(std::move(argument.file));
  const bool ends_in_slash = argument.text.ends_with('/');
  const bool follows =
      last_link == LastLink::kFollow || (last_link == LastLink::kKeep && ends_in_slash);
  Place place = PathWalker(argument, thread).Run(follows);
  if (ends_in_slash) place.handle += '/';
  return place;
}

}  // namespace tidegate::guest
