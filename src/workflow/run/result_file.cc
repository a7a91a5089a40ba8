#include "workflow/run/result_file.h"

#include <fcntl.h>

#include "core/atomic_file.h"

namespace tidegate {

bool IsStream(const Path& path) {
  std::error_code ignored;
  const Path folder = std::filesystem::canonical(path.parent_path() / ".", ignored);
  // These hold links to descriptors, which may well be open on regular files.
  return folder == "/dev" || folder.string().starts_with("/proc/") ||
         std::filesystem::is_other(std::filesystem::symlink_status(path, ignored));
}

Status CheckResultFile(const Path& path) {
  std::error_code ignored;
  if (!path.has_filename() || std::filesystem::is_directory(path, ignored)) {
    return Error(Code::kBadInput, "{} is a folder", path.string()).Hint("name a file");
  }
  const Path written = IsStream(path) ? path : path.parent_path() / ".";
  if (access(written.c_str(), W_OK) == 0) return Ok{};
  return Error::FromErrno("write " + path.string())
      .As(Code::kBadInput)
      .Hint("name a file in a folder that exists, and that you can write to");
}

Status WriteResultFile(const Path& path, std::string_view content) {
  if (!IsStream(path)) return ReplaceFile(path, content);
  const UniqueFd stream(open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
  if (!stream) return Error::FromErrno("open " + path.string());
  return WriteAll(stream.get(), content).While(path.string());
}

}  // namespace tidegate
