#include "store/home_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>

#include "core/atomic_file.h"
#include "core/digest.h"
#include "core/limits.h"
#include "core/text.h"
#include "store/postgres_connection.h"

namespace tidegate {
namespace {

namespace fs = std::filesystem;

/// Those that a user is likely to have as well.
constexpr std::array kFoldersWithCommonNames = {"archives", "jobs", "metadata", "snapshots", "tmp"};
/// The last is not ours, but a volume that is given to us has one.
constexpr std::array kOtherFolders = {"blobs",    "feeds",      "gvisor",
                                      "keys",     "last-seen",  "set-aside",
                                      "vm-slots", "workspaces", "lost+found"};

bool IsHexOfLength(std::string_view name, std::size_t digits) {
  return name.size() == digits &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool IsOwnEntry(const Path& entry) {
  const std::string folder = entry.parent_path().filename();
  const std::string name = entry.filename();
  if (folder == "tmp") return name.starts_with(".tidegate-") || name.starts_with("feed.draft");
  if (folder == "archives") return name == "inflated" || HashAlgorithmNamed(name);
  if (folder == "metadata")
    return name == "python-archives" || IsHexOfLength(Cut(name, "-").second, 32);
  return IsHexOfLength(name, folder == "jobs" ? 24 : 64);
}

bool HoldsOnlyOwnEntries(const Path& folder) {
  const Result<std::vector<Path>> entries = ListDirectory(folder);
  return entries && std::ranges::all_of(*entries, IsOwnEntry);
}

bool IsUsersFolder(const Path& entry) {
  std::error_code ignored;
  const std::string name = entry.filename();
  if (!fs::is_directory(entry, ignored) || std::ranges::count(kOtherFolders, name) > 0)
    return false;
  return std::ranges::count(kFoldersWithCommonNames, name) == 0 || !HoldsOnlyOwnEntries(entry);
}

/// The permissions of other accounts. A group that is not this account's own was given on purpose.
mode_t OthersPermissions(const struct stat& status) {
  return status.st_mode & (status.st_gid == getegid() ? 077U : 07U);
}

bool IsOpenToOthers(const Path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && OthersPermissions(status) != 0;
}

/// Not through a link, and not a folder that is meant for all, as /tmp is.
void CloseEntry(const Path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || S_ISLNK(status.st_mode)) return;
  if (status.st_uid == geteuid() && OthersPermissions(status) != 0 &&
      (status.st_mode & S_ISVTX) == 0) {
    chmod(path.c_str(), status.st_mode & 07777U & ~OthersPermissions(status));
  }
}

}  // namespace

Result<std::vector<Path>> ListOwnEntries(const Path& folder) {
  std::vector<Path> entries = TRY(ListDirectory(folder));
  std::erase_if(entries, std::not_fn(IsOwnEntry));
  return entries;
}

Status MakePrivateFolder(const Path& folder) {
  if (Exists(folder)) return Ok{};
  const Path path = (fs::absolute(folder) / "").parent_path();
  TRY(MakeDirectories(path.parent_path()));
  if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return Ok{};
  return Error::FromErrno("create " + folder.string());
}

Status MakeFolderInHome(const Path& folder) {
  struct stat above{};
  if (stat(folder.parent_path().c_str(), &above) != 0)
    return Error::FromErrno("create " + folder.string());
  const bool keeps_group = geteuid() == 0 || (above.st_mode & S_ISGID) != 0;
  const mode_t mode = keeps_group ? above.st_mode & 070U & ~OthersPermissions(above) : 0;
  if (mkdir(folder.c_str(), mode | 0700U) != 0)
    return errno == EEXIST ? Status(Ok{}) : Error::FromErrno("create " + folder.string());
  if (geteuid() == 0 && lchown(folder.c_str(), above.st_uid, above.st_gid) != 0)
    return Error::FromErrno("give the home's owner " + folder.string());
  // The umask may have taken from the home's group what it needs.
  if (mode != 0) chmod(folder.c_str(), mode | 0700U | (above.st_mode & S_ISGID));
  return Ok{};
}

void CloseToOthers(const Path& home) {
  if (!IsOpenToOthers(home)) return;
  for (const char* name :
       {"ledger.sqlite", "ledger.sqlite-wal", "ledger.sqlite-shm", "machine.sqlite",
        "machine.sqlite-wal", "database-url", "upstreams.toml", "blobs/sha256", "last-seen"}) {
    CloseEntry(home / name);
  }
  const Result<std::vector<Path>> entries = ListDirectory(home);
  if (entries && std::ranges::none_of(*entries, IsUsersFolder)) CloseEntry(home / ".");
  if (!IsOpenToOthers(home)) return;

  std::ignore = MakeFolderInHome(home / "feeds");
  if (const Result<std::vector<Path>> feeds = ListDirectory(home / "feeds")) {
    for (const Path& feed : *feeds) {
      if (feed.extension() == ".sqlite") CloseEntry(feed);
    }
  }
  for (const char* name : {"archives", "metadata", "tmp"}) {
    std::ignore = MakeFolderInHome(home / name);
    if (HoldsOnlyOwnEntries(home / name)) {
      CloseEntry(home / name);
    } else if (const Result<std::vector<Path>> own = ListOwnEntries(home / name)) {
      std::ranges::for_each(*own, CloseEntry);
    }
  }
}

bool IsRootInAnothersHome(const Path& home) {
  struct stat status{};
  return geteuid() == 0 && stat((home / "tmp").c_str(), &status) == 0 && status.st_uid != 0;
}

bool IsHome(const Path& folder) {
  return Exists(folder / "blobs/sha256") || Exists(folder / "ledger.sqlite") ||
         Exists(folder / "policy.toml") || Exists(folder / postgres::kUrlFile);
}

Result<std::optional<std::string>> LastSeen::Find(std::string_view name) const {
  Result<std::string> text = ReadFile(PathOf(name), limits::kProjectFileBytes);
  if (text.FailedWith(Code::kNotFound)) return std::nullopt;
  return TRY(std::move(text));
}

Result<std::vector<std::string>> LastSeen::NamesIn(std::string_view group) const {
  std::vector<std::string> names;
  for (const Path& file : TRY(ListDirectory(PathOf(group)))) {
    // The others are being written.
    if (!file.filename().string().starts_with('.')) names.push_back(file.filename());
  }
  return names;
}

Status LastSeen::Save(std::string_view name, std::string_view text) const {
  TRY(MakeFolderInHome(folder_));
  TRY(MakeFolderInHome(PathOf(name).parent_path()));
  return ReplaceFile(PathOf(name), text);
}

Status LastSeen::Forget(std::string_view name) const {
  if (unlink(PathOf(name).c_str()) == 0 || errno == ENOENT) return Ok{};
  return Error::FromErrno("remove " + PathOf(name).string());
}

}  // namespace tidegate
