#include "sandbox/guest/watch/path_walk.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

constexpr int kMaxLinks = 40;

/// The kernel would let us into the first, since they are our own.
bool IsOffLimits(std::string_view path) {
  return IsAtOrBelow(path, "/proc/1") || (path.starts_with("/proc/") && path.ends_with("/mem"));
}

Place PlaceOfFile(UniqueFd file) {
  Place place{.handle = PathOfFd(file.get())};
  const std::optional<std::string> path = ReadLink(place.handle);
  struct stat status{};
  if (!path || fstat(file.get(), &status) != 0) {
    place.error = errno;
  } else if (path->starts_with('/') && status.st_nlink > 0) {
    place.path = *path;
  }
  if (path && IsOffLimits(*path)) place.error = EACCES;
  place.pinned = std::move(file);
  return place;
}

class PathWalker {
 public:
  PathWalker(const PathArgument& argument, pid_t thread)
      : own_folder_("/proc/" + std::to_string(thread)) {
    if (argument.base != "/") place_.path = argument.base;
    if (IsOffLimits(place_.path)) place_.error = EACCES;
    Push(argument.text);
  }

  Place Run(bool follows_last) && {
    std::string name;
    while (!names_.empty() && !place_.pinned) {
      name = std::move(names_.back());
      names_.pop_back();
      Enter(name, follows_last || !names_.empty());
    }
    if (place_.pinned) return std::move(place_);
    if (place_.path.empty()) place_.path = "/";
    // rmdir() and others refuse a path that ends in a dot.
    place_.handle = name == "." || name == ".." ? place_.path + "/." : place_.path;
    return std::move(place_);
  }

 private:
  void Push(std::string_view text) {
    if (text.starts_with('/')) place_.path.clear();
    while (!text.empty()) {
      const std::size_t start = text.rfind('/') + 1;
      if (start < text.size()) names_.emplace_back(text.substr(start));
      text = text.substr(0, start == 0 ? 0 : start - 1);
    }
  }

  void Leave() { place_.path.erase(std::min(place_.path.rfind('/'), place_.path.size())); }

  void Enter(const std::string& name, bool follows) {
    if (name == ".") return;
    if (name == "..") return Leave();
    std::string& path = place_.path;
    path += "/" + name;
    if (path == "/proc/self" || path == "/proc/thread-self") path = own_folder_;
    if (place_.error == 0 && IsOffLimits(path)) place_.error = EACCES;
    if (place_.error == 0 && follows) FollowIfLink();
  }

  void FollowIfLink() {
    const bool is_in_proc = place_.path.starts_with("/proc/");
    const std::optional<std::string> target = ReadLink(place_.path);
    if (!target) {
      // The last name may be a new one, but not in /proc, where the task could make it a link.
      if (errno != EINVAL && (!names_.empty() || is_in_proc)) place_.error = errno;
    } else if (++links_ > kMaxLinks) {
      place_.error = ELOOP;
    } else if (is_in_proc && names_.empty()) {
      // It may lead to what has no path, and the task may point it elsewhere at any moment.
      UniqueFd file(open(place_.path.c_str(), O_PATH | O_CLOEXEC));
      if (file) {
        place_ = PlaceOfFile(std::move(file));
      } else {
        place_.error = errno;
      }
    } else {
      Leave();
      Push(*target);
    }
  }

  std::string own_folder_;
  /// What is left to walk, the next one last.
  std::vector<std::string> names_;
  Place place_;
  int links_ = 0;
};

}  // namespace

Place Walk(PathArgument argument, pid_t thread, LastLink last_link) {
  if (argument.file) return PlaceOfFile(std::move(argument.file));
  const bool ends_in_slash = argument.text.ends_with('/');
  const bool follows =
      last_link == LastLink::kFollow || (last_link == LastLink::kKeep && ends_in_slash);
  Place place = PathWalker(argument, thread).Run(follows);
  if (ends_in_slash) place.handle += '/';
  return place;
}

}  // namespace tidegate::guest
