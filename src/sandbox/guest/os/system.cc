#include "sandbox/guest/os/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <memory>

namespace tidegate::guest {

UniqueFd Open(const std::string& path, int flags) {
  return UniqueFd(Check(open(path.c_str(), flags | O_CLOEXEC), "open", path));
}

std::string ReadSome(int fd, std::size_t max_bytes) {
  // Not cleared first, which under emulation would cost more than a short read does.
  const auto buffer = std::make_unique_for_overwrite<char[]>(max_bytes);
  const ssize_t size = read(fd, buffer.get(), max_bytes);
  if (size < 0 && errno == EAGAIN) return {};
  return {buffer.get(), static_cast<std::size_t>(Check(size, "read"))};
}

void WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(Check(write(fd, bytes.data(), bytes.size()), "write"));
}

std::string ReadSetting(const std::string& path) {
  return ReadSome(Open(path, O_RDONLY).get(), 4096);
}

void WriteSetting(const std::string& path, std::string_view value) {
  const UniqueFd file = Open(path, O_WRONLY);
  Check(write(file.get(), value.data(), value.size()), "set", path);
}

std::optional<std::string> ReadWhole(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  while (true) {
    char buffer[4096];
    const ssize_t size = read(file.get(), buffer, sizeof buffer);
    if (size < 0) return std::nullopt;
    if (size == 0) return content;
    content.append(buffer, size);
  }
}

std::optional<std::string> ReadLink(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), target, sizeof target);
  if (size < 0) return std::nullopt;
  return std::string(target, size);
}

std::string PathOfFd(int fd) {
  return "/proc/self/fd/" + std::to_string(fd);
}

bool IsAtOrBelow(std::string_view path, std::string_view folder) {
  if (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

void BecomeUser(uid_t user) {
  // The user comes last, since only root may change the groups.
  Check(setgroups(0, nullptr), "drop groups");
  Check(setgid(user), "change the group");
  Check(setuid(user), "change the user");
  Check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
}

bool IsFolder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> NamesIn(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  Check(stream ? 0 : -1, "list", folder);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): one thread.
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  Check(errno == 0 ? 0 : -1, "list", folder);
  std::ranges::sort(names);
  return names;
}

void MakeFolder(const std::string& path) {
  if (!IsFolder(path)) Check(mkdir(path.c_str(), 0755), "create", path);
}

void Mount(const std::string& source, const std::string& target, const char* type,
           unsigned long flags, const std::string& options) {
  MakeFolder(target);
  Check(mount(source.c_str(), target.c_str(), type, flags, options.c_str()), "mount", target);
}

}  // namespace tidegate::guest
