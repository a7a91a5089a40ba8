#pragma once

// System calls for the guest's init. It has one answer to any failure, which is to tell the host
// and stop, so these throw, and main() catches.

#include <sys/types.h>

#include <cerrno>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "core/unique_fd.h"

namespace tidegate::guest {

/// A failure that is the task's fault, not the sandbox's.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Passes on the result of a system call, or throws "cannot <action> <object>" if it is negative.
template <typename T>
T Check(T result, std::string_view action, std::string_view object = {}) {
  if (result >= 0) return result;
  const int number = errno;
  std::string message = "cannot " + std::string(action);
  if (!object.empty()) message += " " + std::string(object);
  throw std::system_error(number, std::generic_category(), message);
}

/// No descriptor opened here survives an exec.
UniqueFd Open(const std::string& path, int flags);
/// Empty at the end of the file, or if a descriptor that does not block has nothing.
std::string ReadSome(int fd, std::size_t max_bytes);
void WriteAll(int fd, std::string_view bytes);
/// For the short files of /proc and /sys.
std::string ReadSetting(const std::string& path);
void WriteSetting(const std::string& path, std::string_view value);

/// Nothing if the file cannot be read, as when its process is gone.
std::optional<std::string> ReadWhole(const std::string& path);
/// Nothing, with errno set, if `path` is no link.
std::optional<std::string> ReadLink(const std::string& path);
/// A path that leads to what an open descriptor of ours does.
std::string PathOfFd(int fd);
/// Whether `path` is `folder` or lies below it.
bool IsAtOrBelow(std::string_view path, std::string_view folder);

/// For good: the process can gain no privilege afterwards.
void BecomeUser(uid_t user);

bool IsFolder(const std::string& path);
/// Sorted, and without "." and "..".
std::vector<std::string> NamesIn(const std::string& folder);
/// Makes the folder if it is missing, but not its parents.
void MakeFolder(const std::string& path);
/// Makes the mount point if it is missing.
void Mount(const std::string& source, const std::string& target, const char* type,
           unsigned long flags, const std::string& options = {});

}  // namespace tidegate::guest
