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

FileStamp StampOf(const std::string& path) {
  struct stat status{};
  Check(lstat(path.c_str(), &status), "inspect", path);
  return FileStamp::Of(status);
}

}  // namespace

FolderStamps ListFolder(const wire::Scope& scope) {
  const std::string& folder = scope.folder;
  if (!IsFolderWithoutLinks(folder)) {
    throw std::runtime_error(folder + " is gone, or is not a folder of its own");
  }
  const std::string root = folder + "/";
  FolderStamps listing;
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
      const FileStamp stamp = StampOf(root + path);
      if (S_ISDIR(stamp.mode)) unvisited.push_back(path + "/");
      if (S_ISDIR(stamp.mode) || (is_wanted && (S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)))) {
        listing[path] = stamp;
      }
    }
  }
  return listing;
}

}  // namespace tidegate::guest
