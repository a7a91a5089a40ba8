#include "sandbox/guest/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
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
