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
  };

  Path program;
  std::vector<std::string> arguments;
  /// Seen read-only, under the paths that they have on the host.
  std::vector<Path> host_files;
  std::vector<Path> devices;
  std::vector<CopiedFile> copied_files;
  /// The program gets `fds[n]` as its descriptor n. Bubblewrap reports its own failures on 2.
  std::vector<int> fds;
};

/// A program under bubblewrap: in namespaces of its own, with no capability, network, environment
/// or writable path. It dies with the thread that started it, and is gone when this is destroyed.
class Jail {
 public:
  /// A failure to set the jail up looks like a program that wrote to descriptor 2 and ended.
  static Result<Jail> Start(const JailPlan& plan);
  Jail(Jail&&) = default;
  Jail& operator=(Jail&&) = delete;
  ~Jail();

 private:
  Jail(ChildProcess bubblewrap, UniqueFd first_process)
      : bubblewrap_(std::move(bubblewrap)), first_process_(std::move(first_process)) {}

  ChildProcess bubblewrap_;
  /// A pidfd for process 1 of the jail, unless it never started or ended at once.
  UniqueFd first_process_;
};

}  // namespace tidegate
