#include "sandbox/guest/watch/root_changes.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/inotify.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <cstring>
#include <set>

#include "core/limits.h"
#include "core/target.h"
#include "sandbox/guest/os/system.h"

namespace tidegate::guest {
namespace {

/// Whether overlayfs shows, in this upper folder, something other than the layers have at its path.
bool ReplacesLowerFolder(const std::string& path) {
  char value = 0;
  return (lgetxattr(path.c_str(), "trusted.overlay.opaque", &value, 1) == 1 && value == 'y') ||
         lgetxattr(path.c_str(), "trusted.overlay.redirect", nullptr, 0) >= 0;
}

bool HaveSameContent(const std::string& one_path, const std::string& other_path) {
  const UniqueFd one = Open(one_path, O_RDONLY);
  const UniqueFd other = Open(other_path, O_RDONLY);
  while (true) {
    const std::string piece = ReadSome(one.get(), wire::kChunkBytes);
    if (piece != ReadSome(other.get(), wire::kChunkBytes)) return false;
    if (piece.empty()) return true;
  }
}

/// What the highest layer that has anything at `path` has there, if any.
UniqueFd FindInLayers(const std::vector<UniqueFd>& layers, const std::string& path) {
  const open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
  for (const UniqueFd& layer : layers) {
    const long fd = syscall(SYS_openat2, layer.get(), path.c_str(), &how, sizeof how);
    if (fd >= 0) return UniqueFd(static_cast<int>(fd));
  }
  return {};
}

}  // namespace

RootChanges::RootChanges(const RootFilesystem& root, const wire::Scope& scope,
                         const EvidenceLog& log)
    : root_(root), scope_(scope), log_(log), upper_(PathOfFd(root.upper())) {
  WalkUpper([&](const Entry& entry) {
    const mode_t mode = entry.status.st_mode;
    furnishings_[entry.path] = {mode, S_ISREG(mode) ? ReadWhole(upper_ + entry.path).value() : ""};
  });
}

void RootChanges::Report() {
  std::set<std::string> folders = {""};
  std::set<std::string> still_there;
  WalkUpper([&](const Entry& entry) {
    if (furnishings_.contains(entry.path)) {
      still_there.insert(entry.path);
      if (S_ISDIR(entry.status.st_mode)) folders.insert(entry.path);
    }
    const bool is_elsewhere = IsElsewhere(scope_, entry.path);
    if (is_elsewhere && !Differs(entry)) return;
    SampleEntry(entry);
    if (is_elsewhere) ReportPath(entry.path);
  });
  // What no layer has leaves no trace when it is removed.
  for (const auto& [path, furnishing] : furnishings_) {
    if (!still_there.contains(path) && folders.contains(path.substr(0, path.rfind('/'))) &&
        IsElsewhere(scope_, path)) {
      log_.Tell(Evidence::kChangedElsewhere, path);
    }
  }
}

void RootChanges::ReportPath(const std::string& path) {
  if (!reported_folder_.empty() && IsAtOrBelow(path, reported_folder_)) return;
  log_.Tell(Evidence::kChangedElsewhere, path);
  // A folder that only has another mode must not hide what changed in it.
  if (!furnishings_.contains(path) && !FindInLayers(root_.layers(), path)) reported_folder_ = path;
}

void RootChanges::WalkUpper(const std::function<void(const Entry&)>& visit) const {
  std::vector<std::string> unvisited;
  const auto push_entries = [&](const std::string& folder) {
    const std::string prefix = folder + "/";
    for (const std::string& name : NamesIn(upper_ + prefix)) unvisited.push_back(prefix + name);
  };
  push_entries("");
  while (!unvisited.empty()) {
    Entry entry{.path = std::move(unvisited.back())};
    unvisited.pop_back();
    if (entry.path == "/tmp") continue;
    Check(lstat((upper_ + entry.path).c_str(), &entry.status), "inspect a changed file");
    visit(entry);
    if (S_ISDIR(entry.status.st_mode)) push_entries(entry.path);
  }
}

bool RootChanges::Differs(const Entry& entry) const {
  const auto furnished = furnishings_.find(entry.path);
  if (furnished == furnishings_.end()) return DiffersFromLayers(entry);
  const auto& [mode, content] = furnished->second;
  if (entry.status.st_mode != mode) return true;
  return S_ISREG(mode) &&
         (entry.status.st_size != std::ssize(content) || ReadWhole(upper_ + entry.path) != content);
}

bool RootChanges::DiffersFromLayers(const Entry& entry) const {
  const UniqueFd original = FindInLayers(root_.layers(), entry.path);
  struct stat old{};
  // A removal is a device in the upper layer, and so has another mode.
  if (fstat(original.get(), &old) != 0 || old.st_mode != entry.status.st_mode) return true;
  const std::string path = upper_ + entry.path;
  if (S_ISDIR(old.st_mode)) return ReplacesLowerFolder(path);
  if (old.st_size != entry.status.st_size) return true;
  if (S_ISREG(old.st_mode)) return !HaveSameContent(path, PathOfFd(original.get()));
  std::string target(old.st_size, '\0');
  return readlinkat(original.get(), "", target.data(), target.size()) < 0 ||
         target != ReadLink(path);
}

void RootChanges::SampleEntry(const Entry& entry) {
  const std::string path = upper_ + entry.path;
  log_.Sample("a file name", entry.path);
  if (S_ISLNK(entry.status.st_mode)) log_.Sample(entry.path, ReadLink(path).value());
  if (!S_ISREG(entry.status.st_mode)) return;
  const auto size_bytes = static_cast<std::uint64_t>(entry.status.st_size);
  if (size_bytes > limits::kScriptChangesBytes - sampled_bytes_) {
    return log_.Tell(Evidence::kGap, "the changed files are too large to search for secrets");
  }
  sampled_bytes_ += size_bytes;
  const UniqueFd file = Open(path, O_RDONLY);
  constexpr std::size_t kPieceBytes = 48 << 10;
  while (true) {
    const std::string piece = ReadSome(file.get(), kPieceBytes);
    log_.Sample(entry.path, piece);
    if (piece.size() < kPieceBytes) return;
    Check(lseek(file.get(), -static_cast<off_t>(wire::kSampleOverlapBytes), SEEK_CUR), "read");
  }
}

namespace {

void Plant(const wire::PlantedFile& file) {
  const std::string& path = file.path;
  const uid_t owner = file.is_decoy ? kSandboxUid : 0;
  for (std::size_t end = path.find('/', 1); end != std::string::npos;
       end = path.find('/', end + 1)) {
    const std::string folder = path.substr(0, end);
    if (mkdir(folder.c_str(), 0755) == 0) Check(chown(folder.c_str(), owner, owner), "plant", path);
  }
  unlink(path.c_str());
  const UniqueFd made(Check(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.is_decoy ? 0600 : 0644),
      "plant", path));
  Check(fchown(made.get(), owner, owner), "plant", path);
  WriteAll(made.get(), file.content);
}

}  // namespace

PlantedFiles::PlantedFiles(const std::vector<wire::PlantedFile>& files, const EvidenceLog& log)
    : log_(log), events_(Check(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "watch the decoys")) {
  for (const wire::PlantedFile& file : files) {
    Plant(file);
    if (!file.is_decoy) continue;
    const int watch = inotify_add_watch(events_.get(), file.path.c_str(), IN_OPEN | IN_ONESHOT);
    decoy_of_watch_[Check(watch, "watch", file.path)] = file.path;
  }
}

void PlantedFiles::ReportOpened() const {
  // The events of a watch on a file carry no name, and there are at most two of each.
  const std::string events = ReadSome(events_.get(), 4096);
  for (std::size_t start = 0; start < events.size(); start += sizeof(inotify_event)) {
    inotify_event event;
    std::memcpy(&event, &events[start], sizeof event);
    if ((event.mask & IN_OPEN) != 0)
      log_.Tell(Evidence::kDecoyOpened, decoy_of_watch_.at(event.wd));
  }
}

}  // namespace tidegate::guest
