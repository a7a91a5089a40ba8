#pragma once

#include <string>
#include <vector>

#include "core/content.h"
#include "core/process.h"

namespace tidegate {

/// If bubblewrap is missing, the error says how to get it.
Result<Path> FindBubblewrap();
/// Makes the namespaces of a jail once. If that is refused, the error says how to allow it.
Status TryNamespaces(const Path& bubblewrap);

/// All that a jailed program gets.
struct JailPlan {
  struct CopiedFile {
    Path path;
    /// One after another.
    std::vector<Content> parts;
    bool executable = false;
  };

  Path program;
  std::vector<std::string> arguments;
  /// Seen read-only, under the paths that they have on the host.
  std::vector<Path> host_files;
  std::vector<Path> devices;
  std::vector<CopiedFile> copied_files;
  /// Gets the output and errors of the program, and of bubblewrap.
  int log_fd = -1;
  /// The program gets these as its descriptors kFirstFd and up.
  std::vector<int> fds;
  static constexpr std::size_t kFirstFd = 3;
  /// If set, the program gets this very descriptor, with whatever access it has, when it opens any
  /// path with the flags O_RDWR and no others.
  int stand_in_fd = -1;
};

/// A program under bubblewrap: in namespaces of its own, with no capability, environment or
/// writable path, and under the warden's filter, which lets it open no socket. It dies with the
/// thread that started it, and is gone when this is destroyed.
class Jail {
 public:
  /// A failure to set the jail up looks like a program that wrote to its log and ended.
  static Result<Jail> Start(const JailPlan& plan);
  Jail(Jail&&) = default;
  Jail& operator=(Jail&&) = delete;
  ~Jail();

 private:
  Jail(ChildProcess bubblewrap, UniqueFd lifeline)
      : bubblewrap_(std::move(bubblewrap)), lifeline_(std::move(lifeline)) {}

  ChildProcess bubblewrap_;
  /// The jail's warden ends it when this closes, as it does however this process ends.
  UniqueFd lifeline_;
};

}  // namespace tidegate
