#include "sandbox/guest/folder_listing.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "core/limits.h"
#include "sandbox/guest/scope.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

bool IsFolderWithoutLinks(const std::string& path) {
  const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const long fd = syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how);
  return static_cast<bool>(UniqueFd(static_cast<int>(fd)));
}

Stamp StampOf(const std::string& path) {
  struct stat status{};
  Check(lstat(path.c_str(), &status), "inspect", path);
  // The status of a folder moves with its entries, which are compared one by one.
  if (S_ISDIR(status.st_mode)) return {.mode = S_IFDIR};
  return {.mode = status.st_mode,
          .device = status.st_dev,
          .inode = status.st_ino,
          .changed_seconds = status.st_ctim.tv_sec,
          .changed_ns = status.st_ctim.tv_nsec,
          .size_bytes = static_cast<std::uint64_t>(status.st_size)};
}

}  // namespace

FolderListing ListFolder(const wire::Scope& scope) {
  const std::string& folder = scope.folder;
  if (!IsFolderWithoutLinks(folder)) {
    throw std::runtime_error(folder + " is gone, or is not a folder of its own");
  }
  const std::string root = folder + "/";
  FolderListing listing;
  // Relative, and ending in a slash unless empty.
  std::vector<std::string> unvisited = {""};
  while (!unvisited.empty()) {
    const std::string prefix = std::move(unvisited.back());
    unvisited.pop_back();
    for (const std::string& name : NamesIn(root + prefix)) {
      const std::string path = prefix + name;
      const bool is_wanted = IsInScope(scope, path);
      if (!is_wanted && !LeadsIntoScope(scope, path)) continue;
      if (path.size() > limits::kPathBytes) {
        throw std::runtime_error("a path in " + folder + " is too long");
      }
      const Stamp stamp = StampOf(root + path);
      if (S_ISDIR(stamp.mode)) unvisited.push_back(path + "/");
      if (S_ISDIR(stamp.mode) || (is_wanted && (S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)))) {
        listing[path] = stamp;
      }
    }
  }
  return listing;
}

}  // namespace tidegate::guest
