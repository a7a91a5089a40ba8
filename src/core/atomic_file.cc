#include "core/atomic_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace tidegate {

void CopyAccess(int from, int to) {
  struct stat status{};
  if (fstat(from, &status) != 0 || !S_ISREG(status.st_mode)) return;
  const bool keeps_group = fchown(to, status.st_uid, status.st_gid) == 0 ||
                           fchown(to, static_cast<uid_t>(-1), status.st_gid) == 0;
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = fgetxattr(from, kAccessList, list.data(), list.size());
  if (size > 0) fsetxattr(to, kAccessList, list.data(), size, 0);
  // Another group gets no more than everyone had.
  const mode_t allowed = keeps_group ? 0777 : 0707 | ((status.st_mode & 07) << 3);
  fchmod(to, status.st_mode & allowed);
}

Result<AtomicFile> AtomicFile::Create(const Path& staging) {
  std::string name = staging / ".tidegate-XXXXXX";
  UniqueFd file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) return Error::FromErrno("create a file in " + staging.string());
  fchmod(file.get(), 0644);
  return AtomicFile(std::move(file), name);
}

AtomicFile::~AtomicFile() {
  if (file_) unlink(path_.c_str());
}

Status AtomicFile::Write(std::string_view bytes) {
  Status written = WriteAll(file_.get(), bytes);
  if (written) return written;
  return std::move(written).While(path_.parent_path().string());
}

void AtomicFile::CopyModeOf(const Path& original) {
  struct stat status{};
  if (lstat(original.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const UniqueFd old(open(original.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  fchmod(file_.get(), status.st_mode & 0777);
  CopyAccess(old.get(), file_.get());
}

Status AtomicFile::Commit(const Path& destination, Durability durability) {
  const bool durable = durability == Durability::kDurable;
  // The content must reach the disk before the name does, and the name before anything cites it.
  if ((durable && fsync(file_.get()) != 0) || rename(path_.c_str(), destination.c_str()) != 0) {
    return Error::FromErrno("write " + destination.string());
  }
  file_.Close();
  if (!durable) return Ok{};
  const Path parent = destination.parent_path() / ".";
  const UniqueFd folder(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || fsync(folder.get()) != 0) return Error::FromErrno("sync " + parent.string());
  return Ok{};
}

Status ReplaceFile(const Path& path, std::string_view content) {
  AtomicFile file = TRY(AtomicFile::Create(path.parent_path() / "."));
  file.CopyModeOf(path);
  TRY(file.Write(content));
  return file.Commit(path, Durability::kDurable);
}

Status WriteCacheFile(const Path& path, std::string_view content, const Path& staging) {
  const auto write = [&]() -> Status {
    TRY(MakeDirectories(path.parent_path()));
    AtomicFile file = TRY(AtomicFile::Create(staging));
    TRY(file.Write(content));
    return file.Commit(path, Durability::kCache);
  };
  // The collector may take the staged file, or its folder.
  Status written = write();
  return written.FailedWith(Code::kNotFound) ? write().As(Code::kSystem) : std::move(written);
}

}  // namespace tidegate
