#include "sandbox/guest/watch/file_proxy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>

#include "core/target.h"
#include "sandbox/guest/os/root_filesystem.h"
#include "sandbox/guest/os/system.h"

namespace tidegate::guest {
namespace {

constexpr std::size_t kMaxLinkedFiles = 50'000;

/// While this lives, we have no capability, and the task's user for files. The real and saved ids
/// stay root's, so the task can still neither signal nor inspect us.
class AsSandboxUser {
 public:
  AsSandboxUser() : umask_(umask(0)) {
    Check(setegid(kSandboxUid), "change the group");
    Check(seteuid(kSandboxUid), "change the user");
  }
  AsSandboxUser(const AsSandboxUser&) = delete;
  AsSandboxUser& operator=(const AsSandboxUser&) = delete;
  ~AsSandboxUser() {
    if (seteuid(0) != 0 || setegid(0) != 0) std::abort();
    umask(umask_);
  }

 private:
  mode_t umask_;
};

int ErrorOf(int result) {
  return result < 0 ? errno : 0;
}

/// All zeros if nothing is there.
struct stat StatusAt(const Place& place) {
  struct stat status{};
  if (place.error == 0) {
    fstatat(AT_FDCWD, place.handle.c_str(), &status, place.pinned ? 0 : AT_SYMLINK_NOFOLLOW);
  }
  return status;
}

LastLink LastLinkOf(const FileRequest& request) {
  const auto has = [&](int flags) { return (request.flags & flags) == flags; };
  switch (request.kind) {
    case FileRequest::Kind::kOpen:
      return has(O_NOFOLLOW) || has(O_CREAT | O_EXCL) ? LastLink::kKeep : LastLink::kFollow;
    case FileRequest::Kind::kChmod:
      return has(AT_SYMLINK_NOFOLLOW) ? LastLink::kKeep : LastLink::kFollow;
    case FileRequest::Kind::kTruncate:
      return LastLink::kFollow;
    default:
      return LastLink::kEntry;
  }
}

Place WalkSource(FileRequest& request) {
  if (request.kind == FileRequest::Kind::kRename) {
    return Walk(std::move(request.source), request.thread, LastLink::kEntry);
  }
  if (request.kind != FileRequest::Kind::kLink) return {};
  return Walk(std::move(request.source), request.thread,
              (request.flags & AT_SYMLINK_FOLLOW) != 0 ? LastLink::kFollow : LastLink::kKeep);
}

/// Such as /dev/null, or the name of one of the task's own threads.
bool IsNoFile(const Place& place) {
  if (place.path.starts_with("/dev/")) return S_ISCHR(StatusAt(place).st_mode);
  constexpr std::string_view kProc = "/proc/";
  return place.error == 0 && place.path.starts_with(kProc) && place.path[kProc.size()] >= '0' &&
         place.path[kProc.size()] <= '9';
}

}  // namespace

FileProxy::Answer FileProxy::Perform(FileRequest request) {
  const AsSandboxUser as_user;
  const Place source = WalkSource(request);
  const Place place = Walk(std::move(request.path), request.thread, LastLinkOf(request));
  switch (request.kind) {
    case FileRequest::Kind::kOpen:
      return OpenFile(request, place);
    case FileRequest::Kind::kChmod:
      return {ChangeMode(request, place)};
    case FileRequest::Kind::kTruncate:
      NoteWrite(place);
      if (place.error != 0) return {place.error};
      return {ErrorOf(truncate(place.handle.c_str(), static_cast<off_t>(request.number)))};
    default:
      return {ChangeEntry(request, place, source)};
  }
}

FileProxy::Answer FileProxy::OpenFile(const FileRequest& request, const Place& place) {
  // A file with no name changes nothing until it is linked.
  if ((request.flags & O_TMPFILE) != O_TMPFILE && !IsNoFile(place)) NoteWrite(place);
  if (place.error != 0) return {place.error};
  const int flags = place.pinned ? request.flags & ~O_NOFOLLOW : request.flags | O_NOFOLLOW;
  UniqueFd file(
      open(place.handle.c_str(), flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, request.mode));
  const bool may_block = (request.flags & O_NONBLOCK) == 0;
  if (!file) {
    const int error = errno;
    return {error, {}, error == ENXIO && may_block && S_ISFIFO(StatusAt(place).st_mode)};
  }
  if (may_block) fcntl(file.get(), F_SETFL, request.flags & ~O_ASYNC);
  return {.opened = std::move(file)};
}

int FileProxy::ChangeEntry(const FileRequest& request, const Place& place, const Place& source) {
  using enum FileRequest::Kind;
  // `mkdir -p` does this to every folder on its way.
  if (request.kind == kMakeFolder && StatusAt(place).st_mode != 0) return EEXIST;
  NoteAttempt(place.path);
  if (request.kind == kRename) {
    NoteAttempt(source.path);
    NoteCarriedAlong(source.path);
    NoteCarriedAlong(place.path);
  }
  if (source.error != 0) return source.error;
  if (place.error != 0) return place.error;
  const char* path = place.handle.c_str();
  switch (request.kind) {
    case kMakeFolder:
      return ErrorOf(mkdir(path, request.mode));
    case kMakeNode:
      return ErrorOf(mknod(path, request.mode, request.number));
    case kRemove:
      return ErrorOf(unlinkat(AT_FDCWD, path, request.flags));
    case kRename:
      return ErrorOf(renameat2(AT_FDCWD, source.handle.c_str(), AT_FDCWD, path, request.flags));
    case kSymlink:
      return ErrorOf(symlink(request.source.text.c_str(), path));
    default:
      return Link(source, place);
  }
}

int FileProxy::ChangeMode(const FileRequest& request, const Place& place) {
  const mode_t old_mode = StatusAt(place).st_mode;
  // Installers link a neighbour's program, and then make sure that their link can be run.
  if ((old_mode & ALLPERMS) == (request.mode & ALLPERMS)) {
    NoteAttempt(place.path);
  } else {
    NoteWrite(place);
  }
  if (place.error != 0) return place.error;
  if (S_ISLNK(old_mode)) return EOPNOTSUPP;
  // chmod() would follow a link that the task has made appear there since.
  if (old_mode == 0 && place.path.starts_with("/proc/")) return ENOENT;
  return ErrorOf(chmod(place.handle.c_str(), request.mode));
}

int FileProxy::Link(const Place& source, const Place& place) {
  if (linkat(AT_FDCWD, source.handle.c_str(), AT_FDCWD, place.handle.c_str(),
             source.pinned ? AT_SYMLINK_FOLLOW : 0) != 0) {
    return errno;
  }
  if (source.path.empty() || !IsElsewhere(scope_, source.path)) return 0;
  if (linked_.size() == kMaxLinkedFiles) {
    log_.Tell(Evidence::kGap, "there were too many hard links to follow");
  } else {
    const struct stat status = StatusAt(place);
    linked_.try_emplace({status.st_dev, status.st_ino}, source.path);
  }
  return 0;
}

void FileProxy::NoteAttempt(const std::string& path) {
  if (path.empty() || path == last_noted_ || !IsElsewhere(scope_, path)) return;
  log_.Tell(Evidence::kWriteTried, path);
  last_noted_ = path;
}

void FileProxy::NoteCarriedAlong(const std::string& moved) {
  if (moved.empty()) return;
  for (const std::string& unwatched : scope_.unwatched) {
    const std::string path = scope_.folder + "/" + unwatched;
    if (IsAtOrBelow(path, moved) && IsFolder(path)) NoteAttempt(path);
  }
}

void FileProxy::NoteWrite(const Place& place) {
  NoteAttempt(place.path);
  if (linked_.empty()) return;
  const struct stat status = StatusAt(place);
  const auto original = linked_.find({status.st_dev, status.st_ino});
  if (original != linked_.end()) NoteAttempt(original->second);
}

}  // namespace tidegate::guest
